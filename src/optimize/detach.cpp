#include "optimize/detach.hpp"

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

bool overwrites(Op op) { return op == Op::update || op == Op::scatter; }

bool is_slice(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::view ||
         (graph.op(id) == Op::gather && graph.rank(graph.input(id, 1)) == 0);
}

bool has_updates(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (overwrites(graph.op(id)) || (graph.op(id) == Op::scan && has_updates(graph.body(id))))
      return true;
  }
  return false;
}

/// An array that is updated, and its slices.
struct Updated {
  NodeIds slices;
  std::int64_t sliced_elements = 0;
};

class Detacher {
 public:
  explicit Detacher(const Graph& graph)
      : in_(graph), out_(graph.successor()), renamed_(graph.size(), kNoNode) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (overwrites(graph.op(id))) updated_.try_emplace(graph.input(id, 0));
    }
    for (NodeId id = 0; id < graph.size(); ++id) {
      const auto array = is_slice(graph, id) ? updated_.find(graph.input(id, 0)) : updated_.end();
      if (array == updated_.end()) continue;
      array->second.slices.push_back(id);
      array->second.sliced_elements =
          std::min(array->second.sliced_elements + element_count(graph.shape(id)),
                   element_count(graph.shape(array->first)));
    }
    std::erase_if(updated_, [&](const auto& array) {
      return array.second.sliced_elements > element_count(graph.shape(array.first)) / 2;
    });
  }

  Graph run() && {
    for (NodeId id = 0; id < in_.size(); ++id) {
      // A slice that comes after the update is brought forward, if its index is there by then.
      if (overwrites(in_.op(id))) {
        for (const NodeId slice : take_slices(in_.input(id, 0))) {
          if (renamed_[in_.inputs(slice).back()] != kNoNode) add(slice);
        }
      }
      add(id);
    }
    for (const NodeId output : in_.outputs) out_.outputs.push_back(renamed_[output]);
    out_.inherit_labels(in_, renamed_);
    return std::move(out_);
  }

 private:
  NodeIds take_slices(NodeId array) {
    const auto found = updated_.find(array);
    return found == updated_.end() ? NodeIds() : std::move(found->second.slices);
  }

  void add(NodeId id) {
    NodeId& added = renamed_[id];
    if (added != kNoNode) return;
    if (in_.op(id) == Op::parameter) {
      added = out_.add_parameter(in_.shape(id), in_.dtype(id));
      return;
    }
    graph::Primitive primitive = in_.primitive(id);
    if (primitive.body)
      primitive.body = std::make_shared<const Graph>(detach_slices(*primitive.body));
    NodeIds inputs;
    for (const NodeId input : in_.inputs(id)) inputs.push_back(renamed_[input]);
    added = out_.add(primitive, inputs, in_.shape(id), in_.dtype(id));
    if (is_slice(in_, id) && updated_.contains(in_.input(id, 0))) {
      added = out_.add({.op = Op::map, .stage = in_.stage(id)}, NodeIds{added}, in_.shape(id),
                       in_.dtype(id));
    }
  }

  const Graph& in_;
  Graph out_;
  std::vector<NodeId> renamed_;
  /// Those whose slices are worth copying.
  std::unordered_map<NodeId, Updated> updated_;
};

}  // namespace

Graph detach_slices(Graph graph) {
  return has_updates(graph) ? Detacher(graph).run() : std::move(graph);
}

}  // namespace jiffy::optimize
