#pragma once

#include "backend/native/vector_code.hpp"
#include "kernel/kernel.hpp"

namespace jiffy::native {

/// Writes a tiled, expanded kernel into `code`. It follows the tiling, and makes no choices.
///
/// Each axis becomes a loop over whole tiles, and then a smaller tile for its ragged end, whose
/// last vector is partial. Long sums are taken in blocks, which bounds their rounding error.
void vectorize(const kernel::Kernel& kernel, Code& code);

}  // namespace jiffy::native
