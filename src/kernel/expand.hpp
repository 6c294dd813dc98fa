#pragma once

#include <cstdint>
#include <optional>

#include "kernel/kernel.hpp"

namespace jiffy::kernel {

/// Where math functions come from.
enum class Math : std::uint8_t {
  /// Jiffy's own arithmetic, which vectorises. It needs FMA; and subnormals flushed to zero, unless
  /// the kernel keeps them.
  expanded,
  /// The same, for a processor that may not flush: unless the kernel keeps them, a subnormal
  /// argument or result is made 0.
  expanded_with_flush,
  /// libm, for all that it has.
  library,
};

/// Rewrites math functions and random bits as arithmetic, so that no back end needs its own. A
/// function that has no expansion stays, for the back end to call `graph::scalar_function` or libm.
/// So does a division of integers that varies only along `scalar_axes`, if those are given.
Kernel expand(const Kernel& kernel, Math math = Math::expanded,
              std::optional<AxisSet> scalar_axes = {});

bool divides_integers(const Instruction& instruction);

}  // namespace jiffy::kernel
