#include "graph/work.hpp"

#include <algorithm>

namespace jiffy::graph {
namespace {

constexpr double kUnboundedTurns = 64;
constexpr std::int64_t kMostLightPositions = 64;
constexpr double kMostLightWork = 4096;

/// How many positions a node without a body works at.
std::int64_t positions_of(const Graph& graph, NodeId id) {
  const Op op = graph.op(id);
  if (op == Op::contract) return element_count(graph.contraction(id).extents);
  if (op == Op::reduce || op == Op::update || op == Op::scatter)
    return element_count(graph.shape(graph.inputs(id).back()));
  return op == Op::map || op == Op::gather ? element_count(graph.shape(id)) : 0;
}

bool runs_its_body(Op op) { return op == Op::scan || op == Op::composite; }

struct Tally {
  double work = 0;
  /// With each loop's body counted once.
  double written_work = 0;
  std::int64_t most_positions = 0;

  void add(const Graph& graph, double turns) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const std::int64_t length =
          graph.op(id) == Op::scan ? Scan::decode(graph.attributes(id)).length : 1;
      if (runs_its_body(graph.op(id)))
        add(graph.body(id),
            turns * (length == Scan::kUnbounded ? kUnboundedTurns : static_cast<double>(length)));
      // A copy that stands in for a derivative's input costs nothing.
      const int cost = graph.op(id) == Op::map ? traits(graph.fn(id)).cost : 1;
      const std::int64_t positions = cost == 0 ? 0 : positions_of(graph, id);
      most_positions = std::max(most_positions, positions);
      written_work += static_cast<double>(positions) * cost;
      work += turns * static_cast<double>(positions) * cost;
    }
  }
};

}  // namespace

double work_of(const Graph& graph) {
  Tally tally;
  tally.add(graph, 1);
  return tally.work;
}

bool is_self_contained(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Op op = graph.op(id);
    if (op == Op::argsort || op == Op::observe) return false;
    if (op == Op::composite && Composite::decode(graph.attributes(id)).routine != nullptr)
      return false;
    if (runs_its_body(op) && !is_self_contained(graph.body(id))) return false;
  }
  return true;
}

bool is_brief(const Graph& graph) {
  constexpr double kMostBriefWork = 1 << 16;
  // A sort or a routine does much for each element.
  const double weight = is_self_contained(graph) ? 1 : 64;
  double work = work_of(graph);
  for (NodeId id = 0; id < graph.size(); ++id)
    work += weight * static_cast<double>(element_count(graph.shape(id)));
  return work <= kMostBriefWork;
}

bool fits_a_thread(const Graph& graph) {
  // OpenCL promises 1,024 bytes of parameters, and an array takes 24.
  constexpr std::size_t kMostArrays = 36;
  return graph.parameters().size() + graph.outputs.size() <= kMostArrays &&
         is_self_contained(graph);
}

bool is_light(const Graph& graph) {
  Tally tally;
  tally.add(graph, 1);
  return tally.most_positions <= kMostLightPositions && tally.written_work <= kMostLightWork &&
         is_self_contained(graph);
}

}  // namespace jiffy::graph
