#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "arrays.hpp"

namespace bench {

/// Dense layers with ReLU between them.
struct Perceptron {
  std::vector<jf::nn::Linear> layers;
  JIFFY_FIELDS(layers);

  jf::Tensor operator()(jf::Tensor x) const;
};

/// From "params.0" onwards: each layer's weight as [inputs, outputs], and then its bias, which the
/// last layer may lack.
Perceptron read_perceptron(const Arrays& arrays);

/// He-normal weights and zero biases, as `read_perceptron` reads them.
Arrays random_parameters(const std::vector<std::int64_t>& widths, std::mt19937& engine);

}  // namespace bench
