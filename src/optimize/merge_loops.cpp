#include "optimize/merge_loops.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace jiffy::optimize {
namespace {

using graph::Graph;
using graph::kNoNode;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;

std::size_t carry_count(const Graph& graph, NodeId loop) {
  return graph::Scan::decode(graph.attributes(loop)).carries;
}

/// Those that could be merged: one that prints must keep its place.
NodeIds while_loops_of(const Graph& graph) {
  NodeIds loops;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.op(id) == Op::scan && !graph.body(id).has_effects() &&
        graph::Scan::decode(graph.attributes(id)).length == graph::Scan::kUnbounded) {
      loops.push_back(id);
    }
  }
  return loops;
}

bool has_sibling_loops(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.op(id) == Op::scan && has_sibling_loops(graph.body(id))) return true;
  }
  return while_loops_of(graph).size() > 1;
}

/// Writes the bodies of some loops into one graph, where equal work becomes one node.
class CommonBody {
 public:
  explicit CommonBody(const Graph& outer) : outer_(outer) {}

  /// Returns the loop's outputs. Carries are the same by their positions, and invariants by their
  /// nodes.
  NodeIds add(NodeId loop) {
    const Graph& body = outer_.body(loop);
    std::vector<NodeId> renamed(body.size());
    for (NodeId id = 0; id < body.size(); ++id) {
      if (body.op(id) == Op::parameter) {
        const std::size_t at = body.attribute(id);
        const bool is_carry = at < carry_count(outer_, loop);
        const auto [known, is_new] =
            parameters_.try_emplace(is_carry ? outer_.size() + at : outer_.input(loop, at));
        if (is_new) known->second = common_.add_parameter(body.shape(id), body.dtype(id));
        renamed[id] = known->second;
        continue;
      }
      NodeIds inputs;
      for (const NodeId input : body.inputs(id)) inputs.push_back(renamed[input]);
      renamed[id] = common_.add(body.primitive(id), inputs, body.shape(id), body.dtype(id));
    }
    NodeIds outputs;
    for (const NodeId output : body.outputs) outputs.push_back(renamed[output]);
    return outputs;
  }

 private:
  const Graph& outer_;
  Graph common_;
  std::unordered_map<std::size_t, NodeId> parameters_;
};

/// Whether a later loop can run in the place of an earlier one, and give all its results.
bool can_replace(const Graph& graph, NodeId later, NodeId earlier) {
  const std::size_t count = carry_count(graph, earlier);
  const auto is_there = [&](NodeId id) { return id < earlier || graph.inputs(id).empty(); };
  if (carry_count(graph, later) < count ||
      !std::ranges::equal(graph.inputs(earlier).first(count), graph.inputs(later).first(count)) ||
      !std::ranges::all_of(graph.inputs(later), is_there)) {
    return false;
  }
  CommonBody common(graph);
  const NodeIds wanted = common.add(earlier);
  const NodeIds given = common.add(later);
  return std::equal(wanted.begin(), wanted.end(), given.begin());
}

class LoopMerger {
 public:
  explicit LoopMerger(const Graph& graph)
      : in_(graph), out_(graph.successor()), renamed_(graph.size(), kNoNode) {
    const NodeIds loops = while_loops_of(graph);
    for (const NodeId loop : loops) {
      NodeId widest = loop;
      for (const NodeId later : loops) {
        if (later > loop && carry_count(graph, later) > carry_count(graph, widest) &&
            can_replace(graph, later, loop)) {
          widest = later;
        }
      }
      replacements_[loop] = widest;
    }
  }

  Graph run() && {
    for (const NodeId id : in_.parameters())
      renamed_[id] = out_.add_parameter(in_.shape(id), in_.dtype(id));
    for (NodeId id = 0; id < in_.size(); ++id) {
      if (renamed_[id] != kNoNode) continue;
      const auto found = replacements_.find(id);
      renamed_[id] = add(found == replacements_.end() ? id : found->second);
    }
    for (const NodeId output : in_.outputs) out_.outputs.push_back(renamed_[output]);
    out_.inherit_labels(in_, renamed_);
    return std::move(out_);
  }

 private:
  /// A loop that is brought forward brings its constants.
  NodeId add(NodeId id) {
    if (renamed_[id] != kNoNode) return renamed_[id];
    graph::Primitive primitive = in_.primitive(id);
    if (primitive.body)
      primitive.body = std::make_shared<const Graph>(merge_loops(*primitive.body));
    NodeIds inputs;
    for (const NodeId input : in_.inputs(id)) inputs.push_back(add(input));
    return renamed_[id] = out_.add(primitive, inputs, in_.shape(id), in_.dtype(id));
  }

  const Graph& in_;
  Graph out_;
  std::vector<NodeId> renamed_;
  std::unordered_map<NodeId, NodeId> replacements_;
};

}  // namespace

Graph merge_loops(Graph graph) {
  return has_sibling_loops(graph) ? LoopMerger(graph).run() : std::move(graph);
}

}  // namespace jiffy::optimize
