#include "schedule/tiling/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

namespace jiffy::schedule {
namespace {

using kernel::Kernel;

/// For memory that every thread reads, and so that comes from another's cache.
constexpr double kCyclesPerSharedByte = 0.1;
/// For each run of memory that is cut, whose ends two cores' prefetchers fight over.
constexpr double kCyclesPerCut = 20;
constexpr double kCyclesPerPackedByte = 0.3;
/// Memory that is written stays in one core's cache, from kernel to kernel and from call to call,
/// only if all of them cut it alike. They agree on its outermost axis, and any other cut moves it:
/// if the kernel rewrites it, there and back again.
constexpr double kCyclesPerMovedByte = 0.3;
/// Parts of at least this many times the least are cut finer, so that a slow core takes fewer.
constexpr double kLargePart = 40;
constexpr double kMostPartsPerThread = 4;

struct Share {
  std::size_t axis = 0;
  std::int64_t parts = 1;
  std::int64_t size = 0;
  double cycles = 0;
};

Share share_along(const Kernel& kernel, std::size_t axis, std::int64_t threads,
                  std::int64_t parts_each, double cycles) {
  const std::int64_t extent = kernel.axes[axis].extent;
  const bool is_vector = axis == kernel.lane_axis || axis == kernel.gather_axis;
  const std::int64_t granule = is_vector ? kCacheLine / kernel.lane_bytes() : 1;
  const std::int64_t granules = extent / granule;
  if (granules < 2) return {};
  // Finer parts must not leave more over.
  while (parts_each > 1 && granules % (threads * parts_each) != granules % threads) --parts_each;
  const std::int64_t parts = std::min(threads * parts_each, granules);
  const std::int64_t size = granules / parts * granule;
  const std::int64_t longest = ceil_div(parts, threads) * size + extent - parts * size;
  Share share{axis, parts, size,
              cycles * static_cast<double>(longest) / static_cast<double>(extent)};
  for (std::size_t at = 0; at < kernel.accesses.size(); ++at) {
    const kernel::Access& access = kernel.accesses[at];
    const auto bytes = static_cast<double>(kernel.bytes_of_access(at));
    const auto run =
        static_cast<double>(std::abs(access.strides[axis]) * extent * bytes_of(access.dtype));
    share.cycles += run == 0 ? kCyclesPerSharedByte * bytes : kCyclesPerCut * bytes / run;
  }
  return share;
}

bool is_outermost(const kernel::Access& access, std::size_t axis) {
  const std::int64_t own = std::abs(access.strides[axis]);
  return std::ranges::all_of(access.strides,
                             [&](std::int64_t stride) { return std::abs(stride) <= own; });
}

Share choose_share(const Call& call, double cycles, std::uint64_t packed, const Builder& builder) {
  const Kernel& kernel = call.kernel;
  const double most = cycles / builder.target().least_shared_cycles();
  const double threads = most < 2 ? 1 : std::min<double>(builder.threads(), std::floor(most));
  Share best;
  if (threads < 2) return best;
  const double each = std::clamp(std::floor(most / kLargePart / threads), 1.0, kMostPartsPerThread);
  const std::uint64_t rewritten = kernel.rewritten_accesses();
  for (std::size_t axis = 0; axis < kernel.axes.size() && !kernel.axes[axis].reduced; ++axis) {
    Share share = share_along(kernel, axis, static_cast<std::int64_t>(threads),
                              static_cast<std::int64_t>(each), cycles);
    for (std::size_t at = 0; at < kernel.accesses.size(); ++at) {
      const auto bytes = static_cast<double>(kernel.bytes_of_access(at));
      // Each part packs all of what is not cut. What is cut cannot be packed ahead of a loop.
      const bool is_cut = kernel.accesses[at].strides[axis] != 0;
      if (has_axis(packed, at) && is_cut == (builder.repeats(call.arguments[at]) > 1))
        share.cycles += kCyclesPerPackedByte * each * bytes;
      if (!builder.is_read_only(call.arguments[at]) && !is_outermost(kernel.accesses[at], axis))
        share.cycles += kCyclesPerMovedByte * bytes * (has_axis(rewritten, at) ? 2 : 1);
    }
    if (share.parts > 1 && (best.parts == 1 || share.cycles < best.cycles)) best = share;
  }
  return best;
}

}  // namespace

void share_among_threads(Call call, double cycles, std::uint64_t packed, Builder& builder,
                         const std::function<void(Call)>& launch) {
  const Kernel& kernel = call.kernel;
  const Share best = choose_share(call, cycles, packed, builder);
  if (best.parts == 1) {
    launch(std::move(call));
    return;
  }

  const auto step_of = [&](std::size_t access) {
    return kernel.accesses[access].strides[best.axis] * best.size;
  };
  SmallVector<Address, 8> invariants;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    // A part packs into its own cache, unless the copy can also leave an outer loop.
    if (step_of(at) == 0 && builder.repeats(call.arguments[at]) > 1)
      invariants.push_back(call.arguments[at]);
  }
  const auto add_part = [&](const Address& counter) {
    Call part = call;
    part.restrict(best.axis, 0, best.size);
    for (std::size_t at = 0; at < part.arguments.size(); ++at) {
      if (step_of(at) == 0) continue;
      const Location pieces{call.arguments[at], {step_of(at)}};
      part.arguments[at] =
          builder.locate(pieces, {best.parts}, kernel.accesses[at].dtype, counter).address;
    }
    launch(std::move(part));
  };
  builder.loop({.count = best.parts, .parallel = true}, add_part, invariants);

  const std::int64_t covered = best.parts * best.size;
  const std::int64_t rest = kernel.axes[best.axis].extent - covered;
  if (rest == 0) return;
  call.restrict(best.axis, covered, rest);
  launch(std::move(call));
}

}  // namespace jiffy::schedule
