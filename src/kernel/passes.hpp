#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "kernel/kernel.hpp"

namespace jiffy::kernel {

using ValueIds = SmallVector<ValueId, 8>;

/// What one pass over the reduced axes does.
struct Pass {
  ValueIds reductions;
  ValueIds stores;
  /// The point values that it uses, to compute before its loops.
  ValueIds invariants;
  /// The most terms that one accumulator takes before it is added to a running total.
  std::int64_t block = std::numeric_limits<std::int64_t>::max();

  /// How many of a loop's steps to sum apart from the rest, where each step holds so many terms.
  /// It is `steps` or more if they need no blocks. A block may itself need blocks.
  std::int64_t block_of(std::int64_t steps, std::int64_t terms_per_step) const;
};

/// The order of a kernel's work, for each position of its parallel axes.
struct Plan {
  std::vector<Pass> passes;
  ValueIds point_stores;
};

/// `varies` is the kernel's `variation()`.
Plan plan_of(const Kernel& kernel, std::span<const AxisSet> varies);

}  // namespace jiffy::kernel
