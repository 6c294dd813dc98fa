#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

// Plain numbers, so they take the other operand's dtype.

namespace jiffy {

// The standard library's own, so that a program may be `using` both namespaces.
using std::numbers::e;
using std::numbers::pi;

// From its bits, since Clang warns of `infinity()` in a program that is built with -ffast-math.
inline constexpr double inf = std::bit_cast<double>(std::uint64_t{0x7ff} << 52);
/// C has a function of this name. After `using namespace jiffy`, write `jiffy::nan` or `std::nan`.
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace jiffy
