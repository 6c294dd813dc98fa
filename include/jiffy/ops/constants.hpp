#pragma once

#include <limits>
#include <numbers>

// Plain numbers, so they take the other operand's dtype.

namespace jiffy {

// The standard library's own, so that a program may be `using` both namespaces.
using std::numbers::e;
using std::numbers::pi;

inline constexpr double inf = std::numeric_limits<double>::infinity();
/// C has a function of this name. After `using namespace jiffy`, write `jiffy::nan` or `std::nan`.
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace jiffy
