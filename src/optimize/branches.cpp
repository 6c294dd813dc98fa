#include "optimize/branches.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "graph/rebuilder.hpp"
#include "graph/slices.hpp"
#include "optimize/prune.hpp"

namespace jiffy::optimize {
namespace {

using graph::Graph;
using graph::kNoNode;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;

bool is_branch(const Graph& graph, NodeId id) {
  if (graph.op(id) != Op::scan) return false;
  const graph::Scan scan = graph::Scan::decode(graph.attributes(id));
  return scan.guarded && scan.length == 1;
}

bool has_branches(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_branch(graph, id) || (graph.op(id) == Op::scan && has_branches(graph.body(id)))) return true;
  }
  return false;
}

/// The graph, with each node read in place of those that `stand_ins` maps to it.
Graph with_stand_ins(const Graph& graph, const std::map<NodeId, NodeId>& stand_ins) {
  graph::Rebuilder rebuilder(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    rebuilder.copy(id);
    const auto found = stand_ins.find(id);
    if (found != stand_ins.end()) rebuilder.renamed[id] = rebuilder.renamed[found->second];
  }
  return std::move(rebuilder).finish();
}

class BranchCarrier {
 public:
  explicit BranchCarrier(const Graph& graph) : in_(graph), uses_(graph::count_uses(graph)) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (graph.op(id) != Op::scan) continue;
      Loop& loop = loops_[id];
      loop.body = graph.primitive(id).body;
      if (has_branches(*loop.body)) loop.body = std::make_shared<const Graph>(BranchCarrier(*loop.body).run());
      loop.inputs = NodeIds(graph.inputs(id));
      if (!is_branch(graph, id)) continue;
      loop.body_uses = graph::count_uses(*loop.body);
      for (std::size_t at = 1; at < carry_count(id); ++at) carry_through(id, at);
    }
  }

  Graph run() && {
    graph::Rebuilder rebuilder(in_);
    for (NodeId id = 0; id < in_.size(); ++id) {
      if (in_.op(id) != Op::scan) {
        rebuilder.copy(id);
        continue;
      }
      const Loop& loop = loops_.at(id);
      graph::Primitive primitive = in_.primitive(id);
      primitive.body = loop.stand_ins.empty() ? loop.body : std::make_shared<const Graph>(with_stand_ins(*loop.body, loop.stand_ins));
      rebuilder.copy(id, primitive, loop.inputs);
    }
    return std::move(rebuilder).finish();
  }

 private:
  /// A scan, as it is to be.
  struct Loop {
    std::shared_ptr<const Graph> body;
    NodeIds inputs;
    std::vector<int> body_uses;
    /// From the body's invariants to its carries.
    std::map<NodeId, NodeId> stand_ins;
  };

  std::size_t carry_count(NodeId id) const { return graph::Scan::decode(in_.attributes(id)).carries; }

  /// The invariant that a branch makes a carry's next value from by updates alone, if any.
  NodeId source_of(NodeId id, std::size_t carry) const {
    const Loop& loop = loops_.at(id);
    const Graph& body = *loop.body;
    NodeId source = body.outputs[carry];
    while (base_of(body, source) != kNoNode) source = base_of(body, source);
    const bool is_invariant = body.op(source) == Op::parameter && body.attribute(source) >= carry_count(id);
    return is_invariant && !loop.stand_ins.contains(source) ? in_.input(id, body.attribute(source)) : kNoNode;
  }

  bool ignores(NodeId id, std::size_t carry) const {
    const Loop& loop = loops_.at(id);
    return loop.body_uses[loop.body->parameters()[carry]] == 0;
  }

  void read_carry_for(NodeId id, std::size_t carry, NodeId array) {
    Loop& loop = loops_.at(id);
    const std::vector<NodeId>& parameters = loop.body->parameters();
    for (std::size_t at = carry_count(id); at < parameters.size(); ++at) {
      if (in_.input(id, at) == array) loop.stand_ins.emplace(parameters[at], parameters[carry]);
    }
  }

  void carry_through(NodeId second, std::size_t carry) {
    const NodeId passed = in_.input(second, carry);
    if (in_.op(passed) != Op::result || uses_[passed] > 1) return;
    const NodeId first = in_.input(passed, 0);
    const std::size_t position = in_.attribute(passed);
    const NodeId guard = in_.input(second, 0);
    const bool are_opposite = is_branch(in_, first) && in_.op(guard) == Op::map &&
                              in_.fn(guard) == graph::Fn::bit_not && in_.input(guard, 0) == in_.input(first, 0);
    if (!are_opposite || position == 0 || in_.op(in_.input(first, position)) != Op::constant ||
        !ignores(first, position) || !ignores(second, carry)) {
      return;
    }
    NodeId array = source_of(first, position);
    if (array == kNoNode) array = source_of(second, carry);
    if (array >= first) return;
    loops_.at(first).inputs[position] = array;
    read_carry_for(first, position, array);
    read_carry_for(second, carry, array);
  }

  const Graph& in_;
  std::vector<int> uses_;
  std::map<NodeId, Loop> loops_;
};

}  // namespace

Graph carry_through_branches(Graph graph) {
  return has_branches(graph) ? prune(BranchCarrier(graph).run()) : std::move(graph);
}

}  // namespace jiffy::optimize
