#pragma once

#include <cstddef>
#include <cstdint>

#include "schedule/builder.hpp"

namespace jiffy::schedule {

/// A temporary over some of a kernel's axes, in loop order but for one that goes innermost.
Location dense_temporary(const kernel::Kernel& kernel, AxisSet axes, std::size_t innermost,
                         DType dtype, Builder& builder);

/// Has a call read an operand from a copy that is contiguous along one axis. The copy is made ahead
/// of any loops that leave the operand unchanged, and holds what windows share only once.
void pack(Call& call, std::size_t operand, std::size_t innermost, Builder& builder);

/// Packs those of a contraction's operands that are windows, and are not contiguous along the
/// lanes. Returns whether there are any.
bool pack_windows(Call& call, std::size_t lane_axis, Builder& builder);

/// Whether an operand shows elements more than once, other than along axes that it stays still on.
bool is_windows(const kernel::Kernel& kernel, std::size_t operand);

/// How many elements `pack` would copy.
std::int64_t packed_elements(const kernel::Kernel& kernel, std::size_t operand,
                             std::size_t innermost);

}  // namespace jiffy::schedule
