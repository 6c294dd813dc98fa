#pragma once

#include <optional>

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Turns a long unrolled loop back into a `scan`, so that later passes see one turn of it. It must
/// fill the middle half of the graph, and its turns may differ only in which part of an unchanging
/// array they view. Without such a loop there is no result.
///
/// The first turn and the last stay unrolled. So does a loop with large carries, whose turns may
/// fuse, and take longer to run than to compile.
std::optional<graph::Graph> roll_loop(const graph::Graph& graph);

}  // namespace jiffy::optimize
