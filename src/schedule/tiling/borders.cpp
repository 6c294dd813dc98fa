#include "schedule/tiling/borders.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "schedule/tiling/blocking.hpp"
#include "schedule/tiling/packing.hpp"

namespace jiffy::schedule {
namespace {

/// The pieces are more code, which a cut must repay in both its share of the work and its cycles.
constexpr double kLeastSavedShare = 0.03;
constexpr double kLeastSavedCycles = 40'000;
constexpr std::size_t kMostBorderPieces = 27;

/// Neighbouring positions along a parallel axis that need the same range of a summed one.
struct Band {
  std::int64_t start = 0;
  std::int64_t count = 0;
  std::int64_t first_term = 0;
  std::int64_t terms = 0;
};

struct BorderCut {
  std::size_t parallel = 0;
  std::size_t summed = 0;
  std::vector<Band> bands = {};
};

/// Nothing, unless it is worth making and has at most so many bands.
std::optional<BorderCut> cut_for(const Border& border, const kernel::Kernel& kernel,
                                 const RegisterTile& tile, std::size_t most_bands,
                                 double least_cycles) {
  AxisSet moving = 0;
  for (std::size_t axis = 0; axis < border.steps.size(); ++axis) {
    if (border.steps[axis] < 0) return std::nullopt;
    if (border.steps[axis] > 0) moving |= axis_bit(axis);
  }
  const AxisSet summed = moving & kernel.reduced_axes();
  if (!std::has_single_bit(summed) || !std::has_single_bit(moving ^ summed) ||
      has_axis(moving, tile.lane_axis))
    return std::nullopt;

  BorderCut cut{static_cast<std::size_t>(std::countr_zero(moving ^ summed)),
                static_cast<std::size_t>(std::countr_zero(summed))};
  const std::int64_t positions = kernel.axes[cut.parallel].extent;
  const std::int64_t terms = kernel.axes[cut.summed].extent;
  const std::int64_t step = border.steps[cut.summed];
  std::int64_t skipped = 0;
  for (std::int64_t at = 0; at < positions; ++at) {
    const std::int64_t origin = border.first + at * border.steps[cut.parallel];
    // A sum keeps at least one term.
    const std::int64_t first = std::clamp<std::int64_t>(ceil_div(-origin, step), 0, terms - 1);
    const std::int64_t count =
        std::clamp(ceil_div(border.count - origin, step), first + 1, terms) - first;
    if (at == 0 || cut.bands.back().first_term != first || cut.bands.back().terms != count)
      cut.bands.push_back({at, 0, first, count});
    if (cut.bands.size() > most_bands) return std::nullopt;
    ++cut.bands.back().count;
    skipped += terms - count;
  }
  const double share = static_cast<double>(skipped) / static_cast<double>(positions * terms);
  if (share < kLeastSavedShare || share * tile.cycles < least_cycles) return std::nullopt;
  return cut;
}

}  // namespace

void launch_within_borders(Call call, const RegisterTile& tile, Builder& builder) {
  const Target& target = builder.target();
  const auto is_scattered = [&](std::size_t operand) {
    const std::int64_t stride = call.kernel.accesses[operand].strides[tile.lane_axis];
    return stride != 0 && stride != 1;
  };
  std::vector<BorderCut> cuts;
  std::size_t count = 1;
  AxisSet taken = 0;
  for (const Border& border : std::exchange(call.borders, {})) {
    auto cut = cut_for(border, call.kernel, tile, kMostBorderPieces / count,
                       kLeastSavedCycles * target.overhead_scale);
    // Both operands may have a border along one axis, which can be cut only once.
    if (!cut || has_axis(taken, cut->parallel) || has_axis(taken, cut->summed)) continue;
    taken |= axis_bit(cut->parallel) | axis_bit(cut->summed);
    count *= cut->bands.size();
    cuts.push_back(std::move(*cut));
  }
  // The pieces share one packed copy, which must stay in the cache.
  for (std::size_t operand = 0; operand < 2; ++operand) {
    if (is_scattered(operand) && call.kernel.bytes_of_access(operand) > target.level2_bytes * 3 / 4)
      cuts.clear();
  }
  if (cuts.empty()) {
    launch_in_blocks(std::move(call), tile, builder);
    return;
  }
  for (std::size_t operand = 0; operand < 2; ++operand) {
    if (is_scattered(operand)) pack(call, operand, tile.lane_axis, builder);
  }
  for (std::size_t at = 0; at < count; ++at) {
    Call piece = call;
    for (std::size_t rest = at; const BorderCut& cut : cuts) {
      const Band& band = cut.bands[rest % cut.bands.size()];
      rest /= cut.bands.size();
      piece.restrict(cut.parallel, band.start, band.count);
      piece.restrict(cut.summed, band.first_term, band.terms);
    }
    piece.normalize();
    const RegisterTile own = choose_register_tile(piece, builder);
    launch_in_blocks(std::move(piece), own, builder);
  }
}

}  // namespace jiffy::schedule
