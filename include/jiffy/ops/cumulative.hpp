#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

struct CumulativeOptions {
  /// The elements are converted to this first. By default it is the dtype that `sum` gives.
  std::optional<DType> dtype = {};
  /// Begins with 0, or 1 for a product, so that the axis is longer by one.
  bool include_initial = false;
};

/// The running totals, taken in order along an axis, which only a vector may leave out. Floats are
/// summed in float64, and each total is rounded from that.
Tensor cumulative_sum(const Tensor& x, std::optional<std::int64_t> axis = {},
                      const CumulativeOptions& options = {});
Tensor cumulative_prod(const Tensor& x, std::optional<std::int64_t> axis = {},
                       const CumulativeOptions& options = {});

struct DiffOptions {
  std::int64_t axis = -1;
  /// How many times to take differences.
  std::int64_t n = 1;
  /// Joined to the axis first, if they have values. A scalar is broadcast to one position.
  Tensor prepend = {};
  Tensor append = {};
};

/// Each element less the one before it. For bools, whether the two differ.
Tensor diff(const Tensor& x, const DiffOptions& options = {});

}  // namespace jiffy
