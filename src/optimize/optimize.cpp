#include "optimize/optimize.hpp"

#include "base/float_mode.hpp"
#include "graph/verify.hpp"
#include "optimize/detach.hpp"
#include "optimize/prune.hpp"
#include "optimize/simplify.hpp"

namespace jiffy::optimize {

graph::Graph optimize(const graph::Graph& graph) {
  const FloatMode mode;  // Constants fold as they would run.
  graph::Graph result = detach_slices(prune(simplify(graph)));
#ifndef NDEBUG
  graph::verify(result);
#endif
  return result;
}

}  // namespace jiffy::optimize
