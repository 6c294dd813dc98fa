#pragma once

#include <cstddef>
#include <cstdint>

#include "schedule/builder.hpp"

namespace jiffy::schedule {

/// A contraction's kernel starts with the loads of accesses 0 and 1, and then their `dot`.
inline constexpr std::size_t kDot = 2;

/// The block of a contraction's result that is held in registers while it is summed.
struct RegisterTile {
  /// Either `columns`, or a reduced axis. In that case each accumulator holds partial sums of one
  /// element, and neighbours along `columns` are gathered at the end.
  std::size_t lane_axis = 0;
  /// Parallel axes. There may be no `rows`.
  std::size_t columns = 0;
  std::size_t rows = kernel::kNoAxis;
  /// In accumulators.
  int width = 1;
  int height = 1;
  std::int64_t vector_bytes = 0;
  /// About how long the whole contraction then takes.
  double cycles = 0;
};

/// The tile that should take the fewest cycles, counting the copy of any operand that is not
/// contiguous along the lanes. Its inner loop needs no more registers than there are.
RegisterTile choose_register_tile(const Call& call, const Builder& builder);

}  // namespace jiffy::schedule
