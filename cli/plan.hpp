#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "jiffy/data/table_model.hpp"

namespace jiffy::cli {

/// A run of `jiffy train` with its data read, and every default decided.
struct Plan {
  TrainArguments arguments;
  /// What the report calls the data.
  std::string source;
  data::Dataset dataset;
  /// Of the features, each hidden layer and the outputs.
  std::vector<std::int64_t> widths;
  std::int64_t batch = 0;
  std::int64_t epochs = 0;
  double checkpoint_seconds = 0;

  std::int64_t steps_per_epoch() const { return (dataset.train.y.size() + batch - 1) / batch; }
  std::int64_t steps() const { return epochs * steps_per_epoch(); }
  /// Of the weights.
  DType dtype() const { return arguments.precision.values == float64 ? float64 : float32; }
};

/// Reads the data. `rng` splits it. Given an `earlier` model, a table is encoded as it was for
/// that.
Plan make_plan(const TrainArguments& arguments, Rng& rng,
               const std::optional<data::TableModel>& earlier);

}  // namespace jiffy::cli
