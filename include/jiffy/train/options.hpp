#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "jiffy/base/options.hpp"
#include "jiffy/runtime/profile.hpp"
#include "jiffy/train/checkpoint.hpp"
#include "jiffy/train/precision.hpp"

namespace jiffy::train {

/// What a callback is told. The model and the optimiser that `fit` was given are up to date while
/// it runs, so it may capture them, read them and change them.
struct Progress {
  /// The epoch under way or just ended, from 1, and how many there are.
  std::int64_t epoch = 0;
  std::int64_t epochs = 0;
  /// The steps taken since the run began, and how many there are in all.
  std::int64_t step = 0;
  std::int64_t steps = 0;
  /// The mean over the batch's or the epoch's examples.
  double loss = 0;
  /// The last step's.
  double rate = 0;
  /// After an epoch, what `validate` gave.
  std::optional<double> score = {};
  /// Set it to stop the run, on every rank. The run can be resumed.
  bool stop = false;
};

struct FitOptions {
  std::int64_t epochs = 1;
  /// The examples in one step, over all streams and ranks. An epoch's last batch may be shorter.
  std::int64_t batch = 32;
  /// If false, every epoch takes the examples in their order.
  bool shuffle = true;
  /// Leaves out an epoch's last batch if it is short, as batch norm may need.
  bool drop_last = false;
  /// Decides each epoch's order, and the random numbers that the loss draws.
  std::uint64_t seed = 0;
  /// The rate for each step, counted from 0, which is assigned to `optimizer.rate`.
  std::function<double(std::int64_t step)> schedule = {};
  /// Scales the gradients down, where needed, so that their joint norm is at most this.
  std::optional<double> clip_norm = {};
  /// Each rank splits its share of a batch among this many streams, as `data_parallel` does.
  int streams = 1;
  Precision precision = {};
  /// Used when either precision is a half type.
  LossScaleOptions loss_scale = {};
  /// How the step and the inference function are compiled.
  Options compile = {};

  std::function<void(Progress&)> on_batch = {};
  std::function<void(Progress&)> on_epoch = {};
  /// Scores the model after each epoch; lower is better. The run ends with the best epoch's model.
  /// Its layers are in evaluation mode meanwhile.
  std::function<double()> validate = {};
  /// Ends the run once this many epochs in a row have not bettered the best score.
  std::optional<std::int64_t> patience = {};

  CheckpointOptions checkpoint = {};
  /// Once this is true, as a handler of SIGINT may make it, the run stops after the current step.
  const std::atomic<bool>* stop = nullptr;
  /// Shows a bar on standard error, if that is a terminal. Only rank 0 does.
  bool progress_bar = false;
  /// Profiles the step when the run is over, which changes nothing.
  std::optional<ProfileOptions> profile = {};
};

}  // namespace jiffy::train
