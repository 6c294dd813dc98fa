#include "schedule/sharing.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace jiffy::schedule {
namespace {

using kernel::Kernel;

/// For memory that every thread reads, and so that comes from another's cache.
constexpr double kCyclesPerSharedByte = 0.1;
/// For each run of memory that is cut, whose ends two cores' prefetchers fight over.
constexpr double kCyclesPerCut = 20;

struct Share {
  std::size_t axis = 0;
  std::int64_t parts = 1;
  std::int64_t size = 0;
  double cycles = 0;
};

Share share_along(const Kernel& kernel, std::size_t axis, std::int64_t threads, double cycles) {
  const std::int64_t extent = kernel.axes[axis].extent;
  const bool is_vector = axis == kernel.lane_axis || axis == kernel.gather_axis;
  const std::int64_t granule = is_vector ? kCacheLine / kernel.lane_bytes() : 1;
  const std::int64_t parts = std::min(threads, extent / granule);
  if (parts < 2) return {.cycles = cycles};
  const std::int64_t size = extent / granule / parts * granule;
  Share share{
      axis, parts, size,
      cycles * static_cast<double>(size + extent - parts * size) / static_cast<double>(extent)};
  for (std::size_t at = 0; at < kernel.accesses.size(); ++at) {
    const kernel::Access& access = kernel.accesses[at];
    const auto bytes = static_cast<double>(kernel.bytes_of_access(at));
    const auto run =
        static_cast<double>(std::abs(access.strides[axis]) * extent * bytes_of(access.dtype));
    share.cycles += run == 0 ? kCyclesPerSharedByte * bytes : kCyclesPerCut * bytes / run;
  }
  return share;
}

}  // namespace

void share_among_threads(Call call, double cycles, Builder& builder,
                         const std::function<void(Call)>& launch) {
  const Kernel& kernel = call.kernel;
  const auto threads = static_cast<std::int64_t>(
      std::min<double>(builder.threads(), cycles / builder.target().least_shared_cycles()));
  Share best;
  for (std::size_t axis = 0; threads > 1 && axis < kernel.axes.size(); ++axis) {
    if (kernel.axes[axis].reduced) continue;
    const Share share = share_along(kernel, axis, threads, cycles);
    if (share.parts > 1 && (best.parts == 1 || share.cycles < best.cycles)) best = share;
  }
  if (best.parts == 1) {
    launch(std::move(call));
    return;
  }

  const auto step_of = [&](std::size_t access) {
    return kernel.accesses[access].strides[best.axis] * best.size;
  };
  SmallVector<Address, 8> invariants;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    if (step_of(at) == 0) invariants.push_back(call.arguments[at]);
  }
  const auto add_part = [&](const Address& counter) {
    Call part = call;
    part.restrict(best.axis, 0, best.size);
    for (std::size_t at = 0; at < part.arguments.size(); ++at) {
      if (step_of(at) == 0) continue;
      const Location pieces{call.arguments[at], {step_of(at)}};
      part.arguments[at] =
          builder.locate(pieces, best.parts, kernel.accesses[at].dtype, counter).address;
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
