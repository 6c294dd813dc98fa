#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

namespace jiffy::runtime {

/// Sizes are rounded up to one of four steps between powers of two, so that a freed block soon fits
/// another request.
struct SizeClass {
  static constexpr std::size_t kCount = 256;

  explicit SizeClass(std::size_t wanted, std::size_t least = 64) {
    const std::size_t last = std::max(wanted, least) - 1;
    const auto shift = static_cast<std::size_t>(std::bit_width(last)) - 3;
    index = 4 * shift + ((last >> shift) & 3);
    bytes = ((last >> shift) + 1) << shift;
  }

  std::size_t index;
  std::size_t bytes;
};

}  // namespace jiffy::runtime
