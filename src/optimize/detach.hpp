#pragma once

#include "graph/graph.hpp"

namespace jiffy::optimize {

/// Copies small parts out of an array before it is updated, in loop bodies too. There, an inner
/// loop or a branch that carries the array counts as an update.
///
/// A slice lies in its array's memory. While one is still to be read, an update cannot be made in
/// place and copies the whole array, so a loop over the elements would take quadratic time. Of a
/// slice of a slice, only the smaller is copied. The graph must be simplified. The copies are `map`
/// nodes of `Fn::copy`.
graph::Graph detach_slices(graph::Graph graph);

}  // namespace jiffy::optimize
