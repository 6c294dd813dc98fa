#include "optimize/branches.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "graph/rebuilder.hpp"
#include "graph/slices.hpp"
#include "optimize/prune.hpp"
#include "optimize/ranges.hpp"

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
    if (is_branch(graph, id) || (graph.op(id) == Op::scan && has_branches(graph.body(id))))
      return true;
  }
  return false;
}

/// If the node is `fn(x, number)`, that `x`.
NodeId operand_beside(const Graph& graph, NodeId id, graph::Fn fn, std::size_t number) {
  if (id == kNoNode || graph.op(id) != Op::map || graph.fn(id) != fn) return kNoNode;
  const NodeId other = graph.input(id, 1);
  return graph.op(other) == Op::constant && graph.attribute(other) == number ? graph.input(id, 0)
                                                                             : kNoNode;
}

/// Whether exactly one guard holds: they are a predicate and its negation, or they compare an index
/// with each value in its range.
bool is_one_choice(const Graph& graph, Ranges& ranges, std::span<const NodeId> guards) {
  using graph::Fn;
  const NodeId last = guards.back();
  if (graph.op(last) == Op::map && graph.fn(last) == Fn::bit_not) {
    return guards.size() == 2 && graph.input(last, 0) == guards[0];
  }
  const NodeId index = operand_beside(graph, last, Fn::equal, guards.size() - 1);
  if (index == kNoNode || !ranges.of(index).is_below(std::ssize(guards))) return false;
  for (std::size_t at = 0; at < guards.size(); ++at) {
    if (operand_beside(graph, guards[at], Fn::equal, at) != index) return false;
  }
  return true;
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
  explicit BranchCarrier(const Graph& graph)
      : in_(graph), ranges_(graph), uses_(graph::count_uses(graph)) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (graph.op(id) != Op::scan) continue;
      Loop& loop = loops_[id];
      loop.body = graph.primitive(id).body;
      if (has_branches(*loop.body))
        loop.body = std::make_shared<const Graph>(BranchCarrier(*loop.body).run());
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
      primitive.body =
          loop.stand_ins.empty()
              ? loop.body
              : std::make_shared<const Graph>(with_stand_ins(*loop.body, loop.stand_ins));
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

  std::size_t carry_count(NodeId id) const {
    return graph::Scan::decode(in_.attributes(id)).carries;
  }

  /// The invariant that a branch makes a carry's next value from by updates alone, if any.
  NodeId source_of(NodeId id, std::size_t carry) const {
    const Loop& loop = loops_.at(id);
    const Graph& body = *loop.body;
    NodeId source = body.outputs[carry];
    while (base_of(body, source) != kNoNode) source = base_of(body, source);
    const bool is_invariant =
        body.op(source) == Op::parameter && body.attribute(source) >= carry_count(id);
    return is_invariant && !loop.stand_ins.contains(source) ? in_.input(id, body.attribute(source))
                                                            : kNoNode;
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

  /// Follows a carry back from a branch, through those that only pass it to the next.
  void carry_through(NodeId last, std::size_t carry) {
    std::vector<std::pair<NodeId, std::size_t>> chain;
    NodeIds guards;
    for (NodeId id = last;;) {
      if (!is_branch(in_, id) || carry == 0 || !ignores(id, carry)) return;
      chain.emplace_back(id, carry);
      guards.push_back(in_.input(id, 0));
      const NodeId given = in_.input(id, carry);
      if (in_.op(given) == Op::constant) break;
      if (in_.op(given) != Op::result || uses_[given] > 1) return;
      id = in_.input(given, 0);
      carry = in_.attribute(given);
    }
    std::ranges::reverse(guards);
    if (!is_one_choice(in_, ranges_, guards)) return;
    const auto [first, position] = chain.back();
    for (const auto& [id, at] : chain) {
      const NodeId array = source_of(id, at);
      if (array >= first) continue;
      loops_.at(first).inputs[position] = array;
      for (const auto& [reader, place] : chain) read_carry_for(reader, place, array);
      return;
    }
  }

  const Graph& in_;
  Ranges ranges_;
  std::vector<int> uses_;
  std::map<NodeId, Loop> loops_;
};

}  // namespace

Graph carry_through_branches(Graph graph) {
  return has_branches(graph) ? prune(BranchCarrier(graph).run()) : std::move(graph);
}

}  // namespace jiffy::optimize
