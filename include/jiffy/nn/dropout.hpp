#pragma once

#include "jiffy/nn/training.hpp"
#include "jiffy/ops/random.hpp"

namespace jiffy::nn {

/// Zeroes each element with this probability, and scales up the others to keep the mean.
Tensor dropout(const Tensor& input, double probability, Rng& rng);

/// Applies `dropout` in training, and nothing otherwise.
struct Dropout {
  double probability;
  Training training;
  JIFFY_FIELDS(probability, training);

  Dropout(double share = 0.5);

  Tensor operator()(const Tensor& x, Rng& rng) const;
  /// An error if there is anything to drop.
  Tensor operator()(const Tensor& x) const;
};

}  // namespace jiffy::nn
