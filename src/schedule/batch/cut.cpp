#include "schedule/batch/cut.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace jiffy::schedule {
namespace {

/// A tile must make this many products for each weight that it loads and each sum that it adds to.
constexpr double kProductsPerWeight = 128;
/// Each part has sums of its own to clear and to add up, and must take this many cycles for each.
constexpr double kCyclesPerPartialSum = 16;
constexpr double kMostParts = 16;
/// A part's tiles are added one after another, so more of them would let rounding errors grow.
constexpr std::int64_t kMostTurns = 64;

double real(std::int64_t count) { return static_cast<double>(count); }

/// Small enough for the cache, unless the weights would then be loaded for too little work.
double ideal_tile(const RegionSize& size, const Target& target) {
  const double fitting = real(target.level2_bytes) / 2 / real(size.inner_bytes);
  const double repaying = kProductsPerWeight * real(size.weights + size.summed) /
                          (size.products + 8 * size.elementwise);
  return real(size.batch) * std::max(fitting, repaying * target.overhead_scale);
}

std::int64_t most_parts(const RegionSize& size, const Target& target) {
  const double cycles = (2 * size.products + 4 * size.elementwise) / real(target.wide_vector_bytes);
  const double busy = cycles / target.least_shared_cycles();
  const double repaying = std::max(2.0, cycles / kCyclesPerPartialSum / real(size.summed + 1));
  const double parts = std::max(1.0, std::min({busy, repaying, kMostParts}));
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(parts)));
}

}  // namespace

BatchCut choose_cut(const RegionSize& size, const Target& target) {
  // A padded copy is written twice, only to be read once.
  if (size.padded_bytes <= target.level2_bytes &&
      size.inner_bytes <= std::max(target.level2_bytes / 2, 2 * size.exported_bytes))
    return {};
  const bool fills_lanes = 2 * size.bytes_in_lanes > size.inner_bytes;
  const std::int64_t lanes = fills_lanes ? target.wide_vector_bytes / 4 : 1;
  const double ideal = std::max(ideal_tile(size, target), real(lanes));
  if (real(size.batch) < 1.5 * ideal) return {};

  const std::int64_t most = most_parts(size, target);
  // Roughly the time, as a share of the best.
  const auto cost_of = [&](const BatchCut& cut) {
    const std::int64_t rest = size.batch - cut.covered();
    const double rows = real(cut.parts * cut.turns * round_up(cut.tile, lanes) + 2 * rest);
    return rows / real(size.batch) + (rest > 0 ? 0.04 : 0) + (cut.tile % lanes != 0 ? 0.1 : 0) +
           0.03 * std::pow(std::log2(real(cut.tile) / ideal), 2) +
           (cut.parts == 1 && most > 1 ? 0.2 : 0.01 * std::log2(real(most / cut.parts)));
  };
  BatchCut best;
  double least = std::numeric_limits<double>::infinity();
  for (std::int64_t parts = most; parts > 0; parts /= 2) {
    for (std::int64_t turns = parts == 1 ? 2 : 1; turns <= kMostTurns; ++turns) {
      const std::int64_t rows = size.batch / (parts * turns);
      for (const std::int64_t tile : {rows, rows - rows % lanes}) {
        const BatchCut cut{parts, turns, tile};
        if (tile < lanes) continue;
        if (const double cost = cost_of(cut); cost < least) {
          least = cost;
          best = cut;
        }
      }
    }
  }
  return best;
}

}  // namespace jiffy::schedule
