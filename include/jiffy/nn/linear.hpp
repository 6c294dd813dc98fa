#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/ops/random.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::nn {

struct LinearOptions {
  bool bias = true;
  DType dtype = float32;
};

/// A dense layer, over the last axis of its input.
struct Linear {
  /// [outputs, inputs].
  Tensor weight;
  /// [outputs].
  std::optional<Tensor> bias;
  JIFFY_FIELDS(weight, bias);

  Linear() = default;
  /// Starts uniform within 1 / sqrt(inputs) of zero.
  Linear(std::int64_t inputs, std::int64_t outputs, Rng& rng, const LinearOptions& options = {});

  Tensor operator()(const Tensor& x) const;
};

/// For `Sequential`, which finds the number of inputs.
struct LazyLinear {
  std::int64_t outputs = 0;
  LinearOptions options = {};

  Linear build(const Tensor& example, Rng& rng) const;
};

}  // namespace jiffy::nn
