#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/tensor/tensor.hpp"

// A prediction and its target must have the same shape, because broadcasting [n, 1] against [n]
// would give a plausible and wrong loss.

namespace jiffy::nn {

/// What becomes of the losses of the separate elements or samples.
enum class Reduction : std::uint8_t { mean, sum, none };

struct BinaryCrossEntropyOptions {
  Reduction reduction = Reduction::mean;
  /// Both broadcast to the logits' shape. The first multiplies each loss, and the second only the
  /// part of it that is for the positive class.
  std::optional<Tensor> weight = {};
  std::optional<Tensor> pos_weight = {};
};

struct LossOptions {
  Reduction reduction = Reduction::mean;

  operator BinaryCrossEntropyOptions() const { return {reduction}; }
};

struct HuberOptions {
  Reduction reduction = Reduction::mean;
  /// The error at which the loss turns from quadratic to linear.
  double delta = 1;
};

struct CrossEntropyOptions {
  Reduction reduction = Reduction::mean;
  /// The logits' axis of classes. With none it is the last, and there may be at most two, because
  /// beyond that PyTorch takes axis 1 and JAX the last.
  std::optional<std::int64_t> axis = {};
  /// One for each class, which multiplies its part of the loss. The mean for integer targets then
  /// divides by the sum of their weights.
  std::optional<Tensor> weight = {};
  /// An integer target whose samples have no loss, and do not count in the mean.
  std::optional<std::int64_t> ignore_index = {};
  /// The share of each target that is spread evenly over the classes.
  double label_smoothing = 0;
};

Tensor mse_loss(const Tensor& prediction, const Tensor& target, const LossOptions& options = {});
Tensor l1_loss(const Tensor& prediction, const Tensor& target, const LossOptions& options = {});
Tensor huber_loss(const Tensor& prediction, const Tensor& target, const HuberOptions& options = {});

/// `max(0, 1 - target * score)`, for targets of 1 and -1. A target of 0, or false, counts as -1.
Tensor hinge_loss(const Tensor& score, const Tensor& target, const LossOptions& options = {});

/// Sigmoid cross-entropy, for targets from 0 to 1.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const BinaryCrossEntropyOptions& options = {});

/// Softmax cross-entropy. The target is either each class's probability, or an
/// integer for each sample. As in `one_hot`, one that is negative or too large is an error.
Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const CrossEntropyOptions& options = {});
/// The same, from the logarithms of the probabilities.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& target,
                const CrossEntropyOptions& options = {});

}  // namespace jiffy::nn
