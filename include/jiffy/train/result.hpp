#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::train {

/// How a run went. The lists cover it from its start, also after it has been resumed.
struct History {
  /// For each step.
  std::vector<double> batch_losses = {};
  std::vector<double> rates = {};
  /// For each whole epoch: the mean loss over its examples, and what `validate` gave, if anything.
  std::vector<double> epoch_losses = {};
  std::vector<double> scores = {};
  /// The epoch with the least score, from 1.
  std::optional<std::int64_t> best_epoch = {};
  /// The steps that changed nothing, because their scaled gradients overflowed.
  std::int64_t skipped_steps = 0;
};

struct FitResult : History {
  /// Whether it was stopped before its end, by a callback or by `FitOptions::stop`.
  bool stopped = false;
  /// Of this call alone: the time in steps that compiled, the rest of its time, and the time until
  /// its first step was done.
  double compile_seconds = 0;
  double train_seconds = 0;
  double first_step_seconds = 0;
  /// The most memory that a step needs beyond the examples: the model, the optimiser, and what the
  /// step's programs plan.
  std::size_t memory_bytes = 0;
  /// `model(x)` for the final model, compiled, in the precision of the values. It throws if the
  /// model cannot be called so.
  std::function<Tensor(const Tensor& x)> predict = {};
};

/// What `fit` throws when the loss or a weight is no longer finite, or when the last epoch's loss
/// is over 100 times the first batch's (and over 100).
class Diverged : public Error {
 public:
  Diverged(const std::string& message, std::int64_t in_epoch, double with_loss)
      : Error(message), epoch(in_epoch), loss(with_loss) {}

  std::int64_t epoch;
  double loss;
};

}  // namespace jiffy::train
