#pragma once

#include <cstdint>
#include <numbers>
#include <optional>

#include "jiffy/tensor/tensor.hpp"

// Functions that are known by their samples. Integers are worked on in float64, and give float32.

namespace jiffy {

struct InterpOptions {
  /// The values beyond the ends. By default they are those at the ends.
  std::optional<Tensor> left = {};
  std::optional<Tensor> right = {};
  /// Makes the function repeat. The points may then be in any order.
  std::optional<Tensor> period = {};
};

/// The values at `x` of the straight lines between the points (`xp`, `fp`). `xp` ascends.
Tensor interp(const Tensor& x, const Tensor& xp, const Tensor& fp,
              const InterpOptions& options = {});

// In these two, `positions` is the distance between samples, or a vector of where each lies.

/// The slope along an axis, by central differences, and by ones of order 1 or 2 at the ends.
Tensor gradient(const Tensor& y, const Tensor& positions = 1, std::int64_t axis = -1,
                std::int64_t edge_order = 1);
/// The integral along an axis, by the trapezoid rule. The positions may also have other axes.
Tensor trapezoid(const Tensor& y, const Tensor& positions = 1, std::int64_t axis = -1);

/// Adds multiples of the period, to undo each jump that is larger than half of it and `discont`.
Tensor unwrap(const Tensor& x, std::optional<double> discont = {}, std::int64_t axis = -1,
              double period = 2 * std::numbers::pi);

}  // namespace jiffy
