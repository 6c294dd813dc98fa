#include "parameters.hpp"

namespace bench {

bool Parameters::has_next() const { return arrays_.contains(numbered(prefix_, position_)); }

jf::Tensor Parameters::next() { return array_named(arrays_, numbered(prefix_, position_++)); }

jf::nn::Linear Parameters::linear() {
  jf::nn::Linear layer;
  layer.weight = dense_copy(jf::matrix_transpose(next()));
  if (has_next() && Parameters(*this).next().ndim() == 1) layer.bias = next();
  return layer;
}

jf::nn::MLP Parameters::mlp(jf::nn::Activation activation) {
  jf::nn::MLP model;
  model.activation = activation;
  model.layers.push_back(linear());
  while (has_next()) model.layers.push_back(linear());
  return model;
}

jf::nn::Conv2d Parameters::convolution() {
  jf::nn::Conv2d layer;
  layer.weight = next();
  layer.bias = next();
  return layer;
}

jf::nn::LayerNorm Parameters::layer_norm() {
  jf::nn::LayerNorm layer;
  layer.weight = next();
  layer.bias = next();
  layer.normalized_shape = layer.weight->shape();
  return layer;
}

}  // namespace bench
