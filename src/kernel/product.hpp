#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernel/kernel.hpp"

namespace jiffy::kernel {

/// How many terms of a product a group of threads stages at a time.
inline constexpr int kStagedTerms = 16;

/// A kernel seen as a batch of matrix products, each followed by work on its single results.
struct Product {
  ValueId dot = 0;
  /// The rows' operand, and then the columns'. The kernel's lanes are not along the rows.
  std::array<ValueId, 2> operands = {};
  /// The parallel axes that only that operand varies along.
  std::array<AxisSet, 2> sides = {};
  /// The other parallel axes.
  AxisSet batch = 0;
};

/// Nothing, unless its only work along the reduced axes is one `dot` of floats.
std::optional<Product> product_of(const Kernel& kernel);

/// How many groups of threads its `Grid` has.
std::int64_t group_count(const Kernel& kernel);

}  // namespace jiffy::kernel
