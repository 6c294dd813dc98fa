#include "perceptron.hpp"

#include <cmath>
#include <string>

namespace bench {
namespace {

std::string weight_name(std::size_t layer) { return "params." + std::to_string(2 * layer); }
std::string bias_name(std::size_t layer) { return "params." + std::to_string(2 * layer + 1); }

}  // namespace

jf::Tensor Perceptron::operator()(jf::Tensor x) const {
  for (std::size_t at = 0; at + 1 < layers.size(); ++at) x = jf::relu(layers[at](x));
  return layers.back()(x);
}

Perceptron read_perceptron(const Arrays& arrays) {
  Perceptron model;
  for (std::size_t at = 0; at == 0 || arrays.contains(weight_name(at)); ++at) {
    jf::nn::Linear& layer = model.layers.emplace_back();
    layer.weight = dense_copy(jf::matrix_transpose(array_named(arrays, weight_name(at))));
    if (arrays.contains(bias_name(at))) layer.bias = arrays.at(bias_name(at));
  }
  return model;
}

Arrays random_parameters(const std::vector<std::int64_t>& widths, std::mt19937& engine) {
  Arrays arrays;
  for (std::size_t at = 0; at + 1 < widths.size(); ++at) {
    const std::int64_t inputs = widths[at];
    const std::int64_t outputs = widths[at + 1];
    std::normal_distribution<float> normal(0, std::sqrt(2 / static_cast<float>(inputs)));
    std::vector<float> weight(static_cast<std::size_t>(inputs * outputs));
    for (float& value : weight) value = normal(engine);
    arrays[weight_name(at)] = jf::asarray(weight, {inputs, outputs});
    arrays[bias_name(at)] = jf::zeros({outputs});
  }
  return arrays;
}

}  // namespace bench
