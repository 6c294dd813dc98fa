#pragma once

#include <cstdint>
#include <vector>

#include "arguments.hpp"
#include "model.hpp"

namespace jiffy::cli {

/// How training went.
struct History {
  std::int64_t batch = 0;
  std::int64_t steps = 0;
  /// Each epoch's mean over the rows.
  std::vector<double> losses = {};
  /// The time in the steps that compiled a program, and in everything else.
  double compile_seconds = 0;
  double train_seconds = 0;
};

/// Trains with Adam on shuffled batches, at a rate that falls linearly to 0. Throws if the run
/// diverges.
History fit(Model& model, const Dataset& dataset, const TrainArguments& arguments, Rng& rng);

struct Score {
  double loss = 0;
  /// The accuracy, or the root mean squared error in the target's units.
  double metric = 0;
};

/// Scores the model on the test rows. Throws if the score is not finite.
Score test(const Model& model, const Dataset& dataset, const Options& options);

}  // namespace jiffy::cli
