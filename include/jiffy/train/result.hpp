#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/runtime/profile.hpp"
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
  /// Of this call alone: the time spent compiling steps, the rest of its time, and the time until
  /// its first step was done.
  double compile_seconds = 0;
  double train_seconds = 0;
  double first_step_seconds = 0;
  /// The most memory that a step needs beyond the examples: the model, the optimiser, and the
  /// temporaries that its program plans.
  std::int64_t memory_bytes = 0;
  /// `model(x)` for the final model, compiled, in evaluation mode and the precision of the values.
  /// It throws if the model cannot be called so.
  std::function<Tensor(const Tensor& x)> predict = {};
  /// If the options ask for one. With several ranks, it leaves out their exchange and the update.
  std::optional<Profile> profile = {};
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
