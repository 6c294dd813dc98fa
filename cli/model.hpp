#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "dataset.hpp"
#include "jiffy/nn/linear.hpp"

namespace jiffy::cli {

/// Gives each column a mean of 0 and a standard deviation of 1, over the training rows.
struct Standardizer {
  Tensor mean = {};
  /// 1 over the deviation. It is 0 for a constant column, from which nothing can be learnt.
  Tensor scale = {};
  JIFFY_FIELDS(mean, scale);

  /// Returns float32.
  Tensor operator()(const Tensor& x) const;
};

/// Dense layers with ReLU between them, which take the data as it was read.
struct Model {
  Frozen<Standardizer> inputs;
  /// For regression alone.
  Frozen<std::optional<Standardizer>> target;
  std::vector<nn::Linear> layers;
  JIFFY_FIELDS(inputs, target, layers);

  Model(const Dataset& dataset, std::span<const std::int64_t> hidden, Rng& rng,
        const Options& options);

  /// For each row, the classes' logits or the one standardised prediction.
  Tensor operator()(const Tensor& x) const;
};

/// The mean over the rows of the cross-entropy, or of the standardised target's squared error.
Tensor mean_loss(const Model& model, const Tensor& outputs, const Tensor& y);

}  // namespace jiffy::cli
