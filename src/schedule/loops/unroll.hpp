#pragma once

#include <span>

#include "kernel/kernel.hpp"
#include "schedule/loops/cells.hpp"

namespace jiffy::schedule {

/// Whether a kernel takes so few instructions that they should stand in a procedure in place of a
/// call. It need not be tiled.
bool is_small(const kernel::Kernel& kernel, const Target& target);

/// Writes all of a small kernel's work, with no loop. It ignores the tiling, and works in scalars
/// or in vectors along any one axis, whichever suits the form that its inputs are in. `expanded` is
/// the kernel after `kernel::expand`, and `places` has the first element of each access.
void unroll(const kernel::Kernel& kernel, const kernel::Kernel& expanded, kernel::Math math,
            std::span<const Place> places, Cells& cells, ProcedureBuilder& builder);

}  // namespace jiffy::schedule
