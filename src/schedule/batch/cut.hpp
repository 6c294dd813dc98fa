#pragma once

#include <cstdint>

#include "schedule/program.hpp"

namespace jiffy::schedule {

/// What a region would do over the whole batch.
struct RegionSize {
  std::int64_t batch = 0;
  /// Of the values along the batch that are stored: those that stay inside it, those of them that
  /// have the batch innermost, and those that are needed outside.
  std::int64_t inner_bytes = 0;
  std::int64_t bytes_in_lanes = 0;
  /// And those that are another array with a border.
  std::int64_t padded_bytes = 0;
  std::int64_t exported_bytes = 0;
  /// The elements that every piece multiplies by, and that every piece adds to.
  std::int64_t weights = 0;
  std::int64_t summed = 0;
  /// How many operations its contractions make, and the other nodes.
  double products = 0;
  double elementwise = 0;
};

/// A batch as `parts` that may run at once, each of `turns` tiles that run in order. What is left
/// over runs last. It never depends on the threads, so neither do the results.
struct BatchCut {
  std::int64_t parts = 1;
  std::int64_t turns = 1;
  /// 0 if the batch is better left whole.
  std::int64_t tile = 0;

  std::int64_t covered() const { return parts * turns * tile; }
};

BatchCut choose_cut(const RegionSize& size, const Target& target);

}  // namespace jiffy::schedule
