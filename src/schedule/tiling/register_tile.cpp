#include "schedule/tiling/register_tile.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "schedule/tiling/packing.hpp"
#include "schedule/tiling/workload.hpp"

namespace jiffy::schedule {
namespace {

using kernel::Kernel;
using kernel::kNoAxis;

// A core that starts two FMAs and two loads each cycle, which is every one with AVX2.
constexpr double kPerCycle = 2;
constexpr double kFmaLatency = 4;
constexpr double kTileCycles = 8;
constexpr double kGatherCycles = 7;
/// To pack an element, if it moves alone and if it moves with its neighbours.
constexpr double kLonePackingCycles = 0.8;
constexpr double kPackingCycles = 0.4;
constexpr double kLaunchCycles = 40;
/// Each ragged edge is more code to generate, which must pay for itself.
constexpr double kVariantCycles = 30;
/// So must each accumulator beyond the few that keep the FMA units busy.
constexpr double kFewAccumulators = 12;
constexpr double kFmasToRepay = 256;
/// An epilogue of more instructions than this makes each accumulator dearer.
constexpr int kShortEpilogue = 4;

/// How many cache lines most of an operand's loads touch.
int lines_per_load(const kernel::Access& access, std::size_t lane_axis, std::int64_t lanes) {
  if (access.strides[lane_axis] != 1 || lanes * bytes_of(access.dtype) < kCacheLine) return 1;
  const auto is_aligned = [&](std::int64_t stride) { return stride == 1 || stride % lanes == 0; };
  return std::ranges::all_of(access.strides, is_aligned) ? 1 : 2;
}

/// The choices of tile for one choice of lanes.
class Candidate {
 public:
  /// The rows run `across`, if that is an axis.
  Candidate(const Kernel& kernel, const Workload& work, std::size_t lane_axis,
            std::array<double, 2> repeats, Workload::Across across)
      : kernel_(kernel),
        repeats_(repeats),
        work_(work),
        together_(across.count),
        operands_{kernel.axes_of(0), kernel.axes_of(1)},
        lines_per_load_{lines_per_load(kernel.accesses[0], lane_axis, work.lanes),
                        lines_per_load(kernel.accesses[1], lane_axis, work.lanes)} {
    const std::int64_t extent = kernel.axes[lane_axis].extent;
    const auto vectors = ceil_div(extent, work.lanes);
    gathers_ = kernel.axes[lane_axis].reduced;
    tile_ = {.lane_axis = lane_axis,
             .columns = gathers_ ? work.best_gather_axis() : lane_axis,
             .vector_bytes = work.vector_bytes};
    tile_.rows = across.axis == kNoAxis ? choose_rows() : across.axis;
    columns_ = gathers_ ? extent_of(tile_.columns) : vectors;
    steps_ = work.terms;
    if (gathers_) steps_ *= static_cast<double>(vectors) / static_cast<double>(extent);
    epilogue_ = gathers_ ? kGatherCycles + work.point_cycles(tile_.columns, work.gathered)
                         : work.point_cycles(lane_axis, std::min(extent, work.lanes));
    shuffled_epilogue_ =
        together_ == 1 ? epilogue_
                       : work.point_cycles(lane_axis, std::min(extent, work.lanes), across.axis);
  }

  /// Replaces `best` by any tile that costs less.
  void improve(const Target& target, RegisterTile& best) {
    const double packing = packing_cycles();
    const double planes =
        work_.points / static_cast<double>(extent_of(tile_.columns) * extent_of(tile_.rows));
    const double results = planes * static_cast<double>(columns_ * extent_of(tile_.rows));
    const double epilogue =
        gathers_ ? epilogue_ / static_cast<double>(work_.gathered) : shuffled_epilogue_;
    if (packing + work_.with_width(results * (steps_ / kPerCycle + epilogue)) >= best.cycles)
      return;
    const double code_cost = kFmasToRepay * std::max(1, work_.point_cost / kShortEpilogue);
    const auto accumulators = static_cast<int>(std::min(
        0.75 * target.vector_registers, std::max(kFewAccumulators, results * steps_ / code_cost)));
    for (int width = 1; width <= std::min<std::int64_t>(accumulators, columns_); ++width) {
      const auto tallest = std::min<std::int64_t>(accumulators / width, extent_of(tile_.rows));
      for (int height = 1; height <= tallest; ++height) {
        const double cycles = packing + work_.with_width(plane_cycles(width, height, planes));
        if (cycles >= best.cycles) continue;
        best = tile_;
        best.cycles = cycles;
        best.width = width;
        best.height = height;
      }
    }
  }

 private:
  std::int64_t extent_of(std::size_t axis) const {
    return axis == kNoAxis ? 1 : kernel_.axes[axis].extent;
  }

  /// The longest other parallel axis, among those that share a load of the columns' operand if any
  /// do, or else a load of the other.
  std::size_t choose_rows() const {
    const auto merit = [&](std::size_t axis) {
      const bool shares = std::ranges::any_of(operands_, [&](AxisSet axes) {
        return has_axis(axes, tile_.columns) && !has_axis(axes, axis);
      });
      const bool shares_any = !has_axis(operands_[0] & operands_[1], axis);
      return std::tuple(shares, shares_any, extent_of(axis));
    };
    std::size_t rows = kNoAxis;
    for (std::size_t axis = 0; axis < work_.parallel_axes; ++axis) {
      if (axis != tile_.columns && (rows == kNoAxis || merit(axis) >= merit(rows))) rows = axis;
    }
    return rows;
  }

  double packing_cycles() const {
    double cycles = 0;
    for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
      const std::int64_t stride = kernel_.accesses[operand].strides[tile_.lane_axis];
      if (stride == 0 || stride == 1) continue;
      const auto elements = static_cast<double>(packed_elements(kernel_, operand, tile_.lane_axis));
      const bool has_neighbours = std::ranges::count(kernel_.accesses[operand].strides, 1) > 0;
      const double each = has_neighbours ? kPackingCycles : kLonePackingCycles;
      cycles += (kLaunchCycles + each * elements) / repeats_[operand];
    }
    return cycles;
  }

  double tile_cycles(std::int64_t width, std::int64_t height) const {
    std::int64_t loads = 0;
    for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
      const AxisSet axes = operands_[operand];
      loads += lines_per_load_[operand] * (has_axis(axes, tile_.columns) ? width : 1) *
               (has_axis(axes, tile_.rows) ? height : 1);
    }
    // Loads are not quite free even when they fit beside the FMAs, so fewer of them breaks a tie.
    const double step =
        std::max(kFmaLatency, static_cast<double>(std::max(width * height, loads)) / kPerCycle) +
        0.02 * static_cast<double>(loads);
    const std::int64_t alone = height < together_ ? height : height % together_ == 1 ? 1 : 0;
    const double column =
        static_cast<double>(round_up(height - alone, together_)) * shuffled_epilogue_ +
        static_cast<double>(alone) * epilogue_;
    return kTileCycles + steps_ * step +
           static_cast<double>(gathers_ ? ceil_div(width, work_.gathered) : width) * column;
  }

  double plane_cycles(std::int64_t width, std::int64_t height, double planes) const {
    const auto pieces = [](std::int64_t extent, std::int64_t tile) {
      return std::array{std::pair(tile, extent / tile), std::pair(extent % tile, std::int64_t{1})};
    };
    double cycles = 0;
    for (const auto& [across, columns] : pieces(columns_, width)) {
      for (const auto& [down, rows] : pieces(extent_of(tile_.rows), height)) {
        if (across == 0 || down == 0) continue;
        cycles += kVariantCycles +
                  planes * static_cast<double>(columns * rows) * tile_cycles(across, down);
      }
    }
    return cycles;
  }

  const Kernel& kernel_;
  /// How many runs of the kernel share each operand's packing.
  std::array<double, 2> repeats_;
  const Workload& work_;
  /// How many rows the epilogue moves together.
  std::int64_t together_;
  std::array<AxisSet, 2> operands_;
  std::array<int, 2> lines_per_load_;
  RegisterTile tile_;
  bool gathers_;
  /// How many accumulators the columns would take in all.
  std::int64_t columns_;
  double steps_;
  /// For each vector of results, if it moves alone and if it moves with its neighbours.
  double epilogue_;
  double shuffled_epilogue_;
};

}  // namespace

RegisterTile choose_register_tile(const Call& call, const Builder& builder) {
  const std::array repeats{builder.repeats(call.arguments[0]), builder.repeats(call.arguments[1])};
  Workload work(call.kernel, builder.target());
  RegisterTile best{.cycles = std::numeric_limits<double>::infinity()};
  work.for_each_choice([&](std::size_t axis) {
    if (const Workload::Across across = work.across(axis, kDot); across.axis != kNoAxis)
      Candidate(call.kernel, work, axis, repeats, across).improve(builder.target(), best);
    Candidate(call.kernel, work, axis, repeats, {}).improve(builder.target(), best);
  });
  return best;
}

}  // namespace jiffy::schedule
