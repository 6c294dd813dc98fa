#pragma once

#include "schedule/tiling/partial_sums.hpp"

namespace jiffy::schedule {

/// If a call is a large product of matrices and the GPU has a library for that, appends the product
/// as a `Grid::Form::library` kernel, with axes batch, rows, columns and terms; and then the rest.
///
/// The library takes addresses from the host, and a replayed program cannot change them. So its
/// matrices all lie in the arena, and an operand that does not is copied there first.
bool launch_in_library(const Call& call, Builder& builder, const Launcher& launch);

}  // namespace jiffy::schedule
