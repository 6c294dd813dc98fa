#pragma once

#include <memory>

#include "runtime/executable.hpp"
#include "schedule/program.hpp"

namespace jiffy::native {

/// Optimises and schedules the graph, and emits machine code for its kernels in this process.
extern const runtime::Backend kBackend;

/// As `kBackend` does, but for any caches. This CPU must have the target's vectors.
std::unique_ptr<runtime::Executable> compile_for(const schedule::Target& target,
                                                 const graph::Computation& computation);

}  // namespace jiffy::native
