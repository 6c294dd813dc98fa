#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "jiffy/data/half_moons.hpp"

namespace jiffy::cli {

/// Examples as they were read, not yet standardised. `x` is [rows, inputs], of any dtype. `y` is
/// [rows]: int64 positions in `classes`, or else float64 numbers.
struct Dataset {
  data::Examples train = {};
  data::Examples test = {};
  /// The inputs' names. Empty if they have none.
  std::vector<std::string> inputs = {};
  std::string target = {};
  /// Empty for regression.
  std::vector<std::string> classes = {};
  /// Whether the inputs are pixels, which share one scale.
  bool images = false;
  /// What looks wrong in the data, but does not stop a run.
  std::vector<std::string> warnings = {};

  bool is_classification() const { return !classes.empty(); }
};

/// Reads the data that the arguments name. A table is split by `rng`.
Dataset load_dataset(const TrainArguments& arguments, Rng& rng);

/// The numbers from 0 up to `count`, in a random order.
std::vector<std::int64_t> permutation(std::int64_t count, Rng& rng);

}  // namespace jiffy::cli
