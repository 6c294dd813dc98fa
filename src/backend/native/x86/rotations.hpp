#pragma once

#include "backend/native/vector_code.hpp"

namespace jiffy::native::x86 {

/// Makes a `rotate_left` of each `x << n | x >> (width - n)` whose shifts have no other use. Random
/// bits and hashes are mostly these.
void fuse_rotations(Code& code);

}  // namespace jiffy::native::x86
