#pragma once

#include <cstddef>

namespace jiffy::optimize {

/// How often each rewrite has fired.
struct Rewrites {
  std::size_t shared = 0;
  std::size_t folded_constants = 0;
  std::size_t dropped_copies = 0;
  std::size_t merged_views = 0;
  std::size_t sums_of_one = 0;
  std::size_t pruned = 0;
  std::size_t detached_slices = 0;
};

}  // namespace jiffy::optimize
