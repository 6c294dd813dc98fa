#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "jiffy/data/table_model.hpp"
#include "jiffy/train/result.hpp"
#include "plan.hpp"

namespace jiffy::cli {

/// What a run came to.
struct Outcome {
  data::TableModel model;
  train::FitResult result = {};
  /// With `--resume`: whether the file held the finished run, or a checkpoint of it.
  bool had_finished = false;
  bool was_resumed = false;
  data::Evaluation test = {};
  /// The test score of the commonest class, or of the mean.
  double baseline = 0;
  /// Where the file that `--out` held before has gone.
  std::optional<std::string> backup = {};

  /// The epoch that the model is from, counted from 1.
  std::size_t kept_epoch() const { return result.best_epoch.value_or(result.epoch_losses.size()); }
};

/// The rows, and what becomes of each column.
std::string describe_plan(const Plan& plan);

std::string describe_outcome(const Plan& plan, const Outcome& outcome);

/// Both, as one object on one line.
std::string json_report(const Plan& plan, const Outcome& outcome);

}  // namespace jiffy::cli
