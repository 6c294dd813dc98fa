#include "optimize/optimize.hpp"

#include "base/float_mode.hpp"
#include "graph/subnormals.hpp"
#include "graph/verify.hpp"
#include "optimize/branches.hpp"
#include "optimize/detach.hpp"
#include "optimize/merge_loops.hpp"
#include "optimize/prune.hpp"
#include "optimize/roll.hpp"
#include "optimize/stencils.hpp"

namespace jiffy::optimize {

graph::Graph optimize(const graph::Graph& graph, Routines routines, Rewrites& rewrites,
                      const PassObserver& observer) {
  const FloatMode mode(graph::keeps_subnormals(graph));  // Constants fold as they would run.
  const std::optional<graph::Graph> rolled = roll_loop(graph);
  if (rolled) observer("roll", *rolled);
  graph::Graph result = merge_loops(simplify(rolled ? *rolled : graph, routines, rewrites));
  rewrites.shared += graph.shared_count() + result.shared_count();
  observer("simplify", result);

  const std::size_t simplified = result.total_size();
  result = carry_through_branches(prune(result));
  rewrites.pruned += simplified - result.total_size();
  result = cut_stencils(std::move(result));
  const std::size_t pruned = result.total_size();
  observer("prune", result);

  result = detach_slices(std::move(result));
  rewrites.detached_slices += result.total_size() - pruned;
  observer("detach", result);
#ifndef NDEBUG
  graph::verify(result);
#endif
  return result;
}

graph::Graph optimize(const graph::Graph& graph) {
  Rewrites ignored;
  return optimize(graph, Routines::called, ignored,
                  [](const char* /*pass*/, const graph::Graph& /*result*/) {});
}

}  // namespace jiffy::optimize
