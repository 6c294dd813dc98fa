#pragma once

#include <cstdint>
#include <vector>

#include "jiffy/nn/activations.hpp"
#include "jiffy/nn/linear.hpp"

namespace jiffy::nn {

struct MLPOptions {
  Activation activation = relu;
  bool bias = true;
  DType dtype = float32;
};

/// Dense layers with an activation between them, and none after the last.
struct MLP {
  std::vector<Linear> layers;
  Activation activation = relu;
  JIFFY_FIELDS(layers, activation);

  MLP() = default;
  /// The widths are the input's, each hidden layer's and the output's: `{784, 64, 10}`.
  MLP(const std::vector<std::int64_t>& widths, Rng& rng, const MLPOptions& options = {});

  Tensor operator()(const Tensor& x) const;
};

}  // namespace jiffy::nn
