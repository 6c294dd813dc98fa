#pragma once

#include "graph/graph.hpp"

// Rough measures of what a graph does, by which its work is dealt out.

namespace jiffy::graph {

/// Below this much work, a batch takes some tens of microseconds, and gains nothing from threads.
inline constexpr double kLeastThreadedWork = 1 << 21;

/// In operations on elements. A loop that only its guard ends is taken to make a few dozen turns.
double work_of(const Graph& graph);

/// Whether it needs nothing but generated code: no sort, no routine and no observer.
bool is_self_contained(const Graph& graph);

/// Whether a CPU runs it in some microseconds, unless a loop that only its guard ends is long.
bool is_brief(const Graph& graph);

/// Whether it is self-contained, and has no more arrays than a GPU's kernel can be given.
bool fits_a_thread(const Graph& graph);
/// A parallel loop with fewer turns than this is not worth a GPU's thread for each.
inline constexpr std::int64_t kLeastThreads = 32;

/// Whether it is self-contained, and does few operations on small arrays, apart from the turns of
/// its loops.
bool is_light(const Graph& graph);

}  // namespace jiffy::graph
