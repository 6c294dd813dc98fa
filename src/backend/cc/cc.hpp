#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/native/isa.hpp"
#include "backend/source/function.hpp"
#include "runtime/executable.hpp"

namespace jiffy::cc {

/// Optimises and schedules the graph, prints its kernels and loops as C, and has the system's
/// compiler build them.
extern const runtime::Backend kBackend;

/// What code is built for.
struct Machine {
  schedule::Target target;
  std::vector<std::string> flags;
};

/// This CPU, as far as one of `native`'s instruction sets shows it. Without one, what every CPU of
/// its architecture has.
Machine machine_of(const native::Isa* isa);

/// As `kBackend` does, but for any machine that this CPU can stand in for.
std::unique_ptr<runtime::Executable> compile_for(const Machine& machine,
                                                 const graph::Computation& computation);

}  // namespace jiffy::cc
