#pragma once

#include <cstddef>

#include "arrays.hpp"

namespace bench {

/// Reads "params.0" onwards into the library's layers, in the order that the calls come.
class Parameters {
 public:
  explicit Parameters(const Arrays& arrays, const char* prefix = "params")
      : arrays_(arrays), prefix_(prefix) {}

  jf::Tensor next();

  /// A weight stored as [inputs, outputs], and its bias if a vector follows.
  jf::nn::Linear linear();
  /// All the layers that are left.
  jf::nn::MLP mlp(jf::nn::Activation activation = jf::relu);
  jf::nn::Conv2d convolution();
  jf::nn::LayerNorm layer_norm();

 private:
  bool has_next() const;

  const Arrays& arrays_;
  const char* prefix_;
  std::size_t position_ = 0;
};

}  // namespace bench
