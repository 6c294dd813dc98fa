#pragma once

#include "runtime/executable.hpp"

namespace jiffy::native {

/// Optimises and schedules the graph, and emits machine code for its kernels in this process.
extern const runtime::Backend kBackend;

}  // namespace jiffy::native
