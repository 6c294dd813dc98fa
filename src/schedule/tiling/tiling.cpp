#include "schedule/tiling/tiling.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>
#include <tuple>

#include "schedule/loops/unroll.hpp"
#include "schedule/tiling/blocking.hpp"
#include "schedule/tiling/borders.hpp"
#include "schedule/tiling/grid.hpp"
#include "schedule/tiling/packing.hpp"
#include "schedule/tiling/register_tile.hpp"
#include "schedule/tiling/sharing.hpp"
#include "schedule/tiling/workload.hpp"

namespace jiffy::schedule {
namespace {

using kernel::Kernel;
using kernel::Kind;
using kernel::kNoAxis;

/// For each halving of the lanes that a reduction has left.
constexpr double kHorizontalCycles = 2;
/// The core overlaps shorter chains of instructions by itself.
constexpr int kLongChain = 16;
constexpr int kShortCost = 8;
constexpr std::int64_t kManyVectors = 1024;
constexpr std::int64_t kPageBytes = 4096;
/// A short reduction is written out in full, up to so many instructions, if it is done this often.
constexpr int kMostUnrolledCost = 64;
constexpr double kLeastUnrolledPoints = 512;

/// Returns the cycles that the kernel should then take.
double choose_lanes(Kernel& kernel, Workload& work) {
  double least = std::numeric_limits<double>::infinity();
  work.for_each_choice([&](std::size_t axis) {
    const std::int64_t extent = kernel.axes[axis].extent;
    const double share =
        static_cast<double>(ceil_div(extent, work.lanes)) / static_cast<double>(extent);
    const std::size_t across = work.across(axis).axis;
    const double point = work.point_cycles(axis, std::min(extent, work.lanes), across);
    const auto halvings = std::countr_zero(static_cast<std::uint64_t>(work.lanes));
    const double each =
        work.terms * share * work.row_cycles(axis, across) +
        (kernel.axes[axis].reduced ? point + work.reductions * halvings * kHorizontalCycles
                                   : point * share);
    const double cycles = work.with_width(work.points * each);
    if (cycles > least) return;
    least = cycles;
    kernel.lane_axis = axis;
    kernel.vector_bytes = work.vector_bytes;
  });
  work.use_vectors_of(kernel.vector_bytes);
  return least;
}

/// How many independent vectors hide latency, without making more code than they repay.
std::int64_t side_by_side(int cost, const Target& target) {
  if (cost <= kShortCost) return 4;
  return std::max(1, target.vector_registers / (cost <= 64 ? 8 : 16));
}

/// A short row spends most of its time waiting for its horizontal sums, and for what follows from
/// them. Other rows can fill that time, if there are enough to repay the code.
std::int64_t rows_side_by_side(const Workload& work) {
  const double vectors = work.terms / static_cast<double>(work.lanes);
  if (work.points < 32 || vectors > 32) return 1;
  return vectors <= 8 && work.row_cost <= 64 ? 4 : 2;
}

/// Gives an axis a tile of at most `limit`, and returns what is left of that limit.
std::int64_t give_tile(Kernel& kernel, std::size_t axis, std::int64_t limit, std::int64_t lanes) {
  const std::int64_t slots =
      ceil_div(kernel.axes[axis].extent, axis == kernel.lane_axis ? lanes : 1);
  const std::int64_t tile = std::clamp<std::int64_t>(slots, 1, limit);
  kernel.axes[axis].tile = static_cast<int>(tile);
  return limit / tile;
}

/// An access that crosses a cache line for each lane, if there is one.
std::optional<std::size_t> transposing_access(const Kernel& kernel) {
  for (std::size_t at = 0; at < kernel.accesses.size(); ++at) {
    const kernel::Access& access = kernel.accesses[at];
    if (std::abs(access.strides[kernel.lane_axis]) * bytes_of(access.dtype) >= kCacheLine)
      return at;
  }
  return std::nullopt;
}

/// Each lane of that access runs through memory for as long as it can, by the axes that move it
/// less than the lanes do. Those go inside the lanes' loop, and the shortest steps last.
void order_transposition(Call& call, std::size_t access) {
  const Strides& strides = call.kernel.accesses[access].strides;
  const std::size_t lane = call.kernel.lane_axis;
  SmallVector<std::size_t, 8> order;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) order.push_back(axis);
  std::ranges::sort(order, {}, [&](std::size_t axis) {
    const std::int64_t step = std::abs(strides[axis]);
    const bool is_inside = step != 0 && step < std::abs(strides[lane]);
    return std::tuple(is_inside, is_inside ? -step : 0, axis == lane, axis);
  });
  call.reorder(order);
  // Meanwhile a contiguous access takes a line from each of many rows. If those lie in different
  // pages, the core follows only a few at a time.
  constexpr std::int64_t kFollowedRows = 16;
  const std::size_t last = strides.size() - 1;
  const std::int64_t rows = call.kernel.axes[last].extent;
  const auto is_far = [&](const kernel::Access& each) {
    return each.strides[call.kernel.lane_axis] == 1 &&
           each.strides[last] * bytes_of(each.dtype) >= kPageBytes;
  };
  if (rows <= kFollowedRows || rows % kFollowedRows != 0 || !is_far(call.kernel.accesses[0]))
    return;
  call.split(last, kFollowedRows);
  call.move_axis(last, call.kernel.lane_axis);
  call.kernel.accesses[0].lead_bytes = 4 * kCacheLine;
}

/// The core's own prefetchers lose a walk down the columns of a wide array, and with much
/// arithmetic in each turn it cannot look ahead to the next one's loads.
void prefetch_columns(Kernel& kernel, const Target& target) {
  constexpr std::int64_t kTurnsAhead = 4;
  const std::size_t last = kernel.axes.size() - 1;
  for (std::size_t at = 0; at < kernel.accesses.size(); ++at) {
    kernel::Access& access = kernel.accesses[at];
    const std::int64_t size = bytes_of(access.dtype);
    const std::int64_t row_bytes = access.strides[last] * size;
    if (std::abs(access.strides[kernel.lane_axis]) == 1 && std::abs(row_bytes) >= 8 * kCacheLine &&
        element_count(kernel.extents_over(kernel.axes_of(at))) * size > target.level2_bytes) {
      access.lead_bytes = kTurnsAhead * kernel.axes[last].tile * row_bytes;
    }
  }
}

/// For any kernel but a contraction.
void tile_loops(Call& call, const Workload& work, const Target& target) {
  Kernel& kernel = call.kernel;
  const std::size_t lane = kernel.lane_axis;
  const std::size_t last = kernel.axes.size() - 1;
  const std::size_t last_parallel = work.parallel_axes - 1;

  const auto [across, together] = work.across(lane);
  if (across != kNoAxis) give_tile(kernel, across, together, work.lanes);
  const auto leftover = [&, used = together](std::int64_t limit) { return ceil_div(limit, used); };

  if (work.reductions == 0) {
    // A transposition works on whole cache lines of both sides, so its lanes' loop goes outside.
    const std::optional<std::size_t> outside = last > 0 ? transposing_access(kernel) : std::nullopt;
    // A gather is slow to arrive, whatever else there is to do.
    const int cost = kernel.gathered_accesses() != 0 ? 0 : work.point_cost + 4;
    const std::int64_t line = ceil_div(kCacheLine, work.vector_bytes);
    // On a long axis neither the code nor a ragged end matters. Three chains then suit any math
    // function: four spill, and two leave the core waiting.
    const bool takes_three = cost > kShortCost && target.vector_registers >= 32 &&
                             kernel.axes[lane].extent >= kManyVectors * work.lanes;
    const std::int64_t wanted = takes_three ? 3 : side_by_side(cost, target);
    give_tile(kernel, lane, outside ? line : leftover(wanted), work.lanes);
    outside ? order_transposition(call, *outside) : call.move_axis(lane, last);
    return;
  }
  std::int64_t limit = side_by_side(work.row_cost / work.reductions, target);
  if (!kernel.axes[lane].reduced) {
    limit = give_tile(kernel, lane, leftover(limit), work.lanes);
    const bool is_unrolled = work.points >= kLeastUnrolledPoints &&
                             unroll_windows(kernel, kMostUnrolledCost / (work.row_cost + 2));
    if (!is_unrolled) give_tile(kernel, last, limit, work.lanes);
    call.move_axis(lane, last_parallel);
    if (is_unrolled && last_parallel > 0 && across == kNoAxis)
      give_tile(kernel, last_parallel - 1, limit, work.lanes);
    prefetch_columns(kernel, target);
    return;
  }
  if (work.gathered > 0 && work.points > 1 && limit > 1) {
    kernel.gather_axis = work.best_gather_axis();
    limit = give_tile(kernel, kernel.gather_axis, 4, work.lanes);
    call.move_axis(kernel.gather_axis, last_parallel);
  } else if (const std::int64_t rows = rows_side_by_side(work); rows > 1) {
    give_tile(kernel, last_parallel, rows, work.lanes);
    limit = std::max<std::int64_t>(limit / rows, 1);
  }
  give_tile(kernel, lane, limit, work.lanes);
  call.move_axis(lane, last);
}

/// Whether it is a float contraction of two arrays in memory, which both run along the sum.
bool is_contraction(const Kernel& kernel) {
  const std::vector<kernel::Instruction>& body = kernel.body;
  const auto is_row_load = [&](const kernel::Instruction& operand) {
    return operand.kind == Kind::load &&
           (kernel.axes_of(operand.literal) & kernel.reduced_axes()) != 0;
  };
  return body.size() > kDot && body[kDot].kind == Kind::dot && is_floating(body[kDot].dtype) &&
         is_row_load(body[0]) && is_row_load(body[1]);
}

}  // namespace

void tile_and_launch(Call call, Builder& builder) {
  const Target& target = builder.target();
  if (target.gpu != nullptr) {
    call.borders.clear();
    launch_on_grid(std::move(call), builder);
    return;
  }
  call.normalize();
  if (builder.is_in_procedure() && is_small(call.kernel, target)) {
    // Only the profiler runs it on its own.
    call.kernel.lane_axis = call.kernel.axes.size() - 1;
    call.kernel.vector_bytes = target.vector_bytes;
    builder.launch(std::move(call), true);
    return;
  }
  Workload work(call.kernel, target);
  if (work.row_cost + work.point_cost > kLongChain)
    call.kernel.interleaved = static_cast<std::size_t>(target.vector_registers / 8);
  if (is_contraction(call.kernel)) {
    RegisterTile tile = choose_register_tile(call, builder);
    // Once they are packed, the windows' neighbours may carry on along the lanes.
    if (pack_windows(call, tile.lane_axis, builder)) {
      call.normalize();
      tile = choose_register_tile(call, builder);
    }
    launch_within_borders(std::move(call), tile, builder);
  } else {
    call.borders.clear();
    const double cycles = choose_lanes(call.kernel, work);
    tile_loops(call, work, target);
    share_among_threads(std::move(call), cycles, 0, builder,
                        [&](Call part) { builder.launch(std::move(part)); });
  }
}

void launch_copy(const Location& to, const Location& from, Dims shape, DType dtype,
                 Builder& builder, graph::Fn combine) {
  const bool is_there =
      combine == graph::Fn::copy && to.address == from.address && to.strides == from.strides;
  if (element_count(shape) > 0 && !is_there)
    tile_and_launch(Call::copy(to, from, shape, dtype, combine), builder);
}

}  // namespace jiffy::schedule
