#include "schedule/tiling/workload.hpp"

#include <algorithm>
#include <tuple>

namespace jiffy::schedule {
namespace {

/// Lanes that lie this far apart each take a page, and compete for few of the cache's sets.
constexpr std::int64_t kCrowdingBytes = 4096;

using kernel::Instruction;
using kernel::Kind;

constexpr double kInstructionsPerCycle = 2.5;
/// Wide vectors have fewer ports to run on, and lower the core's clock.
constexpr double kWideSlowdown = 1.2;
/// They also wait longer for stores just made, which is most of a small kernel's time.
constexpr double kWideCycles = 32;
/// The ragged end of an array that is both read and written moves in many pieces.
constexpr double kRewrittenEndCycles = 6;
/// The shuffles that put a strided vector together take as long as so many moves.
constexpr std::int64_t kShuffleMoves = 1;

}  // namespace

Workload::Workload(const kernel::Kernel& kernel, const Target& target)
    : kernel_(kernel),
      target_(target),
      lane_bytes_(kernel.lane_bytes()),
      rewritten_accesses_(kernel.rewritten_accesses()) {
  use_vectors_of(target.vector_bytes);
  for (const kernel::Axis& axis : kernel.axes) {
    (axis.reduced ? terms : points) *= static_cast<double>(axis.extent);
    if (!axis.reduced) ++parallel_axes;
  }
  const AxisSet reduced = kernel.reduced_axes();
  const std::vector<AxisSet> varies = kernel.variation();
  bool can_gather = true;
  for (std::size_t id = 0; id < kernel.body.size(); ++id) {
    const Instruction& instruction = kernel.body[id];
    const bool is_row = (varies[id] & reduced) != 0 || instruction.reduces();
    if (instruction.touches_memory()) {
      if (is_row) row_accesses_ |= axis_bit(instruction.literal);
      if (instruction.kind == Kind::store) stored_accesses_ |= axis_bit(instruction.literal);
    } else if (instruction.arity() > 0) {
      (is_row ? row_cost : point_cost) +=
          instruction.kind == Kind::gather ? kGatherCost : graph::traits(instruction.fn).cost;
    }
    can_gather = can_gather && instruction.pass == 0;
    if (!instruction.reduces()) continue;
    const std::int64_t fit = std::min(kernel::kPartBytes / bytes_of(instruction.dtype), lanes);
    can_gather = can_gather && instruction.fn == graph::Fn::add && is_floating(instruction.dtype) &&
                 (reductions == 0 || gathered == fit);
    gathered = fit;
    ++reductions;
  }
  if (!can_gather) gathered = 0;
}

double Workload::with_width(double cycles) const {
  return is_wide() ? kWideSlowdown * cycles + kWideCycles : cycles;
}

Workload::Across Workload::across(std::size_t lane_axis, std::size_t skipped) const {
  if (kernel_.axes[lane_axis].reduced) return {};
  // Stores come last, and gain the most.
  for (std::size_t at = kernel_.accesses.size(); at-- > skipped;) {
    for (std::size_t axis = 0; axis < parallel_axes; ++axis) {
      const std::int64_t count = kernel_.accesses[at].moved_together(lane_axis, axis);
      if (count > 1 && kernel_.axes[axis].extent >= count) return {axis, count};
    }
  }
  return {};
}

double Workload::cycles(bool rows, std::size_t lane_axis, std::int64_t used_lanes,
                        std::size_t across) const {
  const std::int64_t extent = kernel_.axes[lane_axis].extent;
  const double ragged = is_wide() && extent % lanes != 0
                            ? kRewrittenEndCycles / static_cast<double>(ceil_div(extent, lanes))
                            : 0;
  double total = (rows ? row_cost : point_cost) / kInstructionsPerCycle;
  for (std::size_t at = 0; at < kernel_.accesses.size(); ++at) {
    if (has_axis(row_accesses_, at) != rows) continue;
    const kernel::Access& access = kernel_.accesses[at];
    const std::int64_t stride = access.strides[lane_axis];
    const std::int64_t size = bytes_of(access.dtype);
    const bool is_stored = has_axis(stored_accesses_, at);
    // Beyond the nearest cache, time goes by the bytes moved.
    std::int64_t moves = stride == 0 ? 1 : vector_bytes / target_.vector_bytes;
    if (stride == 2 && size >= 4 && !is_stored && used_lanes * size >= kernel::kPartBytes) {
      moves = 2 * moves + kShuffleMoves;
    } else if (stride != 0 && stride != 1) {
      const bool shuffles =
          across != kernel::kNoAxis && access.moved_together(lane_axis, across) > 1;
      moves =
          shuffles ? ceil_div(used_lanes * size, kernel::kPartBytes) + kShuffleMoves : used_lanes;
      if (std::abs(stride) * size >= kCrowdingBytes) moves *= 2;
    }
    total += (is_stored ? 1 : 0.6) * static_cast<double>(moves);
    if (has_axis(rewritten_accesses_, at)) total += ragged;
  }
  return total;
}

std::size_t Workload::best_gather_axis() const {
  std::size_t best = 0;
  double least = 0;
  for (std::size_t axis = 0; axis < parallel_axes; ++axis) {
    const std::int64_t extent = kernel_.axes[axis].extent;
    const auto vectors = static_cast<double>(ceil_div(extent, gathered));
    const double cost = vectors / static_cast<double>(extent) *
                        (4 + point_cycles(axis, std::min(extent, gathered)));
    if (axis == 0 || cost <= least) std::tie(best, least) = std::pair(axis, cost);
  }
  return best;
}

}  // namespace jiffy::schedule
