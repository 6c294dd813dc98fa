#pragma once

#include <cstdint>

#include "jiffy/ops/random.hpp"

namespace jiffy::data {

struct SplitOptions {
  /// The share of the rows to hold out. Each part gets at least one row.
  double test_size = 0.2;
  /// An integer class for each row. Both parts then have the classes in about the same proportions,
  /// and every class has a training row if there are enough of those.
  Tensor stratify = {};
};

/// Two lists of int64 positions, each in rising order, for `take`.
struct Split {
  Tensor train = {};
  Tensor test = {};
};

/// Parts the numbers below `rows` at random.
Split train_test_split(std::int64_t rows, Rng& rng, const SplitOptions& options = {});

}  // namespace jiffy::data
