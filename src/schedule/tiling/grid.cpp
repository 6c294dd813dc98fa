#include "schedule/tiling/grid.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "kernel/product.hpp"
#include "schedule/tiling/partial_sums.hpp"
#include "schedule/tiling/vendor_product.hpp"

namespace jiffy::schedule {
namespace {

using kernel::Grid;
using kernel::Kernel;

/// What OpenCL promises a group, which is less than CUDA does.
constexpr std::int64_t kSharedBytes = 32 << 10;
/// So many neighbouring threads make one access to memory.
constexpr std::int64_t kWarp = 32;
/// A thread repays its start, and its part in a group's sum, over this many terms.
constexpr double kTermsToRepay = 4;
/// A second launch is repaid if each part of a sum is left with this many steps.
constexpr double kStepsToRepay = 32;
/// A product with a shorter side has too little to reuse.
constexpr double kLeastTiledSide = 16;
constexpr int kMostResultsOnASide = 4;

std::int64_t scaled(double least, const Target& target) {
  return std::max<std::int64_t>(std::llround(least * target.overhead_scale), 1);
}

int power_of_two_below(std::int64_t limit) {
  return static_cast<int>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(limit, 1))));
}

/// The axis along which the most bytes lie side by side.
std::size_t coalescing_axis(const Kernel& kernel, AxisSet choices) {
  std::size_t best = 0;
  double most = -1;
  for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
    if (!has_axis(choices, axis)) continue;
    double bytes = 0;
    for (std::size_t access = 0; access < kernel.accesses.size(); ++access) {
      const std::int64_t stride = std::abs(kernel.accesses[access].strides[axis]);
      if (stride == 0) continue;
      bytes += static_cast<double>(kernel.bytes_of_access(access)) / static_cast<double>(stride);
    }
    if (bytes >= most) std::tie(best, most) = std::pair(axis, bytes);
  }
  return best;
}

void spread_as_rows(Call& call, const Target& target) {
  Kernel& kernel = call.kernel;
  const std::int64_t points = kernel.extent_of(kernel.parallel_axes());
  const std::int64_t terms = kernel.extent_of(kernel.reduced_axes());
  const auto reductions = std::ranges::count_if(kernel.body, &kernel::Instruction::reduces);
  const int group =
      std::min(target.gpu->group_threads, power_of_two_below(kSharedBytes / (8 * reductions + 1)));
  kernel.lane_axis = coalescing_axis(kernel, all_axes(kernel.axes.size()));
  const bool terms_are_adjacent = kernel.axes[kernel.lane_axis].reduced;
  call.move_axis(kernel.lane_axis,
                 terms_are_adjacent
                     ? kernel.axes.size() - 1
                     : static_cast<std::size_t>(std::popcount(kernel.parallel_axes())) - 1);

  // Threads share a point to keep the GPU busy, or to read its terms side by side.
  std::int64_t sharing =
      std::max(target.gpu->busy_threads / points, terms_are_adjacent ? kWarp : 1);
  sharing = std::min(sharing, terms / scaled(kTermsToRepay, target));
  const std::int64_t neighbours = terms_are_adjacent ? 1 : std::min(points, kWarp);
  const int across = power_of_two_below(std::min(sharing, group / neighbours));
  const int down =
      std::min(group / across, power_of_two_below(std::min<std::int64_t>(2 * points - 1, group)));
  kernel.grid = {.form = Grid::Form::rows, .threads = {down, across}};
}

bool spread_as_tiles(Kernel& kernel, const Target& target) {
  // Neighbouring threads store neighbouring results.
  const auto store =
      std::ranges::find(kernel.body, kernel::Kind::store, &kernel::Instruction::kind);
  const Strides& strides = kernel.accesses[store->literal].strides;
  kernel.lane_axis = static_cast<std::size_t>(std::ranges::find(strides, 1) - strides.begin());
  if (kernel.lane_axis == strides.size()) kernel.lane_axis = 0;

  const std::optional<kernel::Product> product = kernel::product_of(kernel);
  if (!product) return false;
  const std::array extents{kernel.extent_of(product->sides[0]),
                           kernel.extent_of(product->sides[1])};
  const std::int64_t shortest =
      std::min({extents[0], extents[1], kernel.extent_of(kernel.reduced_axes())});
  if (shortest < std::max<std::int64_t>(scaled(kLeastTiledSide, target), 2)) return false;

  const int side = power_of_two_below(std::llround(std::sqrt(target.gpu->group_threads)));
  Grid& grid = kernel.grid = {.form = Grid::Form::tiles, .threads = {side, side}};
  // A larger tile loads less for each result, as long as there are still enough groups.
  const auto enough = target.gpu->busy_threads / 4 / grid.group_threads();
  for (int results = 2; results <= kMostResultsOnASide; results *= 2) {
    for (std::size_t at = 0; at < 2; ++at) {
      if (extents[at] > grid.span(at) && group_count(kernel) / 2 >= enough) grid.results[at] *= 2;
    }
  }
  return true;
}

void spread(Call& call, const Target& target) {
  call.normalize();
  if (!spread_as_tiles(call.kernel, target)) spread_as_rows(call, target);
}

/// How many parts of its sums would keep the GPU busy.
std::int64_t parts_wanted(const Kernel& kernel, const Target& target) {
  const Grid& grid = kernel.grid;
  const std::int64_t steps =
      kernel.extent_of(kernel.reduced_axes()) /
      (grid.form == Grid::Form::tiles ? kernel::kStagedTerms : grid.threads[1]);
  return std::min(target.gpu->busy_threads / (group_count(kernel) * grid.group_threads()),
                  steps / scaled(kStepsToRepay, target));
}

}  // namespace

void launch_on_grid(Call call, Builder& builder) {
  const Target& target = builder.target();
  const auto launch = [&](Call part) {
    spread(part, target);
    builder.launch(std::move(part));
  };
  spread(call, target);
  if (launch_in_library(call, builder, launch)) return;
  const std::int64_t parts = parts_wanted(call.kernel, target);
  if (parts < 2 || !launch_in_parts(call, parts, builder, launch)) builder.launch(std::move(call));
}

}  // namespace jiffy::schedule
