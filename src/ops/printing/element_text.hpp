#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/bits.hpp"

// Elements as NumPy writes them. A complex one is given as its two parts.

namespace jiffy::detail {

/// One on its own. A float has all the digits that tell it from its neighbours.
std::string scalar_text(std::span<const Bits> parts, DType dtype);

/// Those of an array, in one notation and one width. Floats have at most 8 decimals.
std::vector<std::string> aligned_texts(std::span<const Bits> elements, DType dtype);

}  // namespace jiffy::detail
