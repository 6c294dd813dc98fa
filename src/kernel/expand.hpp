#pragma once

#include "kernel/kernel.hpp"

namespace jiffy::kernel {

/// Rewrites math functions and random bits as arithmetic, so that no back end needs its own. A
/// function that has no expansion stays, for the back end to call `graph::scalar_function`. So do
/// the math functions that it `keeps`.
Kernel expand(const Kernel& kernel, bool (*keeps)(Fn) = nullptr);

}  // namespace jiffy::kernel
