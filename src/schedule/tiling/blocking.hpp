#pragma once

#include "schedule/builder.hpp"
#include "schedule/tiling/register_tile.hpp"

namespace jiffy::schedule {

/// Appends a contraction, arranged for the caches.
///
/// The inner of the tile's two loops sweeps one operand, while the tile's slice of the other stays
/// in the first-level cache. The swept operand is taken in blocks that stay in the second-level
/// cache, and a long reduction in parts that are summed through a temporary. An operand is first
/// packed, by a copy, if it is not contiguous along the lanes, or if it is read often and lies
/// scattered.
void launch_in_blocks(Call call, const RegisterTile& tile, Builder& builder);

/// Short loops cost as much as their work. This writes out the last reduced axes in full, as far as
/// they take at most so many steps together. Returns whether there are any.
bool unroll_windows(kernel::Kernel& kernel, std::int64_t most_steps);

}  // namespace jiffy::schedule
