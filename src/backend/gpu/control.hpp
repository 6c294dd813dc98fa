#pragma once

#include <cstdint>

#include "backend/gpu/module.hpp"

// The kernels that are the same for every program. They steer it on the device, so that the host
// can queue its steps without waiting for any.

namespace jiffy::gpu {

/// In the order of their source's names.
enum class Control : std::uint8_t {
  turn,
  leave,
  locate,
  check,
  key,
  rank,
  merge,
  pick,
  fork,
  join,
  collect,
  count
};

/// A stream's table starts with these, before the program's slots.
enum StatusSlot : std::uint8_t {
  /// 0 while it runs; the depth of the guarded loop that has ended; or `kFailed`.
  kHaltedSlot,
  kFailedStepSlot,
  kBadIndexSlot,
  kStatusSlots,
};
inline constexpr std::int64_t kFailed = -1;

/// `rank` sorts runs of this length, for `merge` to go on from.
inline constexpr std::int64_t kRankedRun = 256;

Source control_source(source::Dialect dialect, int threads);

/// Built once for each device, and kept.
const Module& control_module(Device& device);

}  // namespace jiffy::gpu
