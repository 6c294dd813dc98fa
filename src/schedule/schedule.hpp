#pragma once

#include "graph/graph.hpp"
#include "schedule/program.hpp"

namespace jiffy::schedule {

/// Turns an optimised computation into a program of tiled kernels. In order: layouts, fusion,
/// storage, a kernel for each group, its tiling, and the arena.
Program schedule(graph::Computation computation, const Target& target, const Policy& policy = {});

}  // namespace jiffy::schedule
