#include "optimize/detach.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "graph/slices.hpp"

namespace jiffy::optimize {
namespace {

using graph::Graph;
using graph::kNoNode;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;

bool has_updates(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_update(graph, id) || (graph.op(id) == Op::scan && has_updates(graph.body(id))))
      return true;
  }
  return false;
}

/// An array that is updated.
struct Updated {
  /// The first node that writes to it.
  NodeId write = kNoNode;
  /// Those whose indices are known by then.
  NodeIds slices = {};
  std::int64_t copied_elements = 0;
};

class Detacher {
 public:
  Detacher(const Graph& graph, bool is_body)
      : in_(graph), out_(graph.successor()), nodes_(graph.size()) {
    find_updates(is_body);
    find_slices();
    for (const auto& [array, updated] : updated_) {
      if (updated.copied_elements <= element_count(in_.shape(array)) / 2) continue;
      for (const NodeId slice : updated.slices) nodes_[slice].is_copied = false;
    }
  }

  Graph run() && {
    for (NodeId id = 0; id < in_.size(); ++id) {
      // A slice that comes after the update is brought forward.
      for (auto [entry, end] = by_write_.equal_range(id); entry != end; ++entry) {
        const Updated& updated = updated_.at(entry->second);
        if (updated.copied_elements > element_count(in_.shape(entry->second)) / 2) continue;
        for (const NodeId slice : updated.slices) add(slice);
      }
      add(id);
    }
    std::vector<NodeId> renamed;
    renamed.reserve(nodes_.size());
    for (const Node& node : nodes_) renamed.push_back(node.renamed);
    for (const NodeId output : in_.outputs) out_.outputs.push_back(renamed[output]);
    out_.inherit_labels(in_, renamed);
    return std::move(out_);
  }

 private:
  struct Node {
    /// The updated array among whose `slices` it is.
    NodeId array = kNoNode;
    /// It is an update of a slice, which is then put back.
    bool is_nested = false;
    bool is_copied = false;
    /// In the new graph, and there without its copy.
    NodeId renamed = kNoNode;
    NodeId in_place = kNoNode;
  };

  void find_updates(bool is_body) {
    for (NodeId id = 0; id < in_.size(); ++id) {
      const NodeId base = base_of(in_, id);
      if (base == kNoNode || is_slice(in_, base) || (in_.op(id) == Op::result && !is_body))
        continue;
      NodeId write = in_.op(id) == Op::result ? in_.input(id, 0) : id;
      while (nested_update(in_, write) != kNoNode) {
        write = nested_update(in_, write);
        nodes_[write].is_nested = true;
      }
      NodeId& first = updated_[base].write;
      first = std::min(first, write);
    }
    for (const auto& [array, updated] : updated_) by_write_.emplace(updated.write, array);
  }

  /// The updated array that the node is one of the `slices` of, if any.
  NodeId array_of(NodeId id) const {
    if (in_.op(id) == Op::reshape && updated_.contains(in_.input(id, 0))) return in_.input(id, 0);
    if (!is_slice(in_, id)) return kNoNode;
    const NodeId source = in_.input(id, 0);
    const bool is_smaller = element_count(in_.shape(id)) < element_count(in_.shape(source));
    const NodeId array = updated_.contains(source) ? source
                         : is_smaller              ? nodes_[source].array
                                                   : kNoNode;
    if (array == kNoNode || in_.op(id) == Op::view) return array;
    const NodeId index = in_.input(id, 1);
    return index < updated_.at(array).write || nodes_[index].array == array ? array : kNoNode;
  }

  /// Whether a node takes its first input where that lies, and not a copy.
  bool looks_through(NodeId id) const {
    return nodes_[id].array != kNoNode || nodes_[id].is_nested;
  }

  /// Whether a node is a product that a nearby write to this slice's array needs, and so precedes.
  bool feeds_write(NodeId id, NodeId slice) const {
    if (in_.op(id) != Op::contract || nodes_[slice].array == kNoNode) return false;
    const NodeId write = updated_.at(nodes_[slice].array).write;
    // One bit for each node from the product on.
    std::uint64_t follows = 1;
    if (write < id || write - id >= 8 * sizeof follows) return false;
    for (NodeId later = id + 1; later <= write; ++later) {
      for (const NodeId input : in_.inputs(later)) {
        if (input >= id) follows |= (follows >> (input - id) & 1) << (later - id);
      }
    }
    return (follows >> (write - id)) != 0;
  }

  void find_slices() {
    const auto read = [&](NodeId id) {
      Node& node = nodes_[id];
      // A reshape is listed only for the sake of its own slices.
      if (node.array == kNoNode || in_.op(id) == Op::reshape || std::exchange(node.is_copied, true))
        return;
      std::int64_t& total = updated_.at(node.array).copied_elements;
      total = std::min(total + element_count(in_.shape(id)), element_count(in_.shape(node.array)));
    };
    for (NodeId id = 0; id < in_.size(); ++id) {
      nodes_[id].array = array_of(id);
      if (nodes_[id].array != kNoNode) updated_.at(nodes_[id].array).slices.push_back(id);
      for (const NodeId input : in_.inputs(id).subspan(looks_through(id) ? 1 : 0)) {
        if (!feeds_write(id, input)) read(input);
      }
    }
    for (const NodeId output : in_.outputs) read(output);
  }

  void add(NodeId id) {
    Node& node = nodes_[id];
    if (node.renamed != kNoNode) return;
    if (in_.op(id) == Op::parameter) {
      node.in_place = node.renamed = out_.add_parameter(in_.shape(id), in_.dtype(id));
      return;
    }
    graph::Primitive primitive = in_.primitive(id);
    if (primitive.body && has_updates(*primitive.body)) {
      primitive.body = std::make_shared<const Graph>(Detacher(*primitive.body, true).run());
    }
    NodeIds inputs;
    for (const NodeId input : in_.inputs(id)) inputs.push_back(nodes_[input].renamed);
    if (looks_through(id)) inputs[0] = nodes_[in_.input(id, 0)].in_place;
    node.in_place = node.renamed = out_.add(primitive, inputs, in_.shape(id), in_.dtype(id));
    if (!node.is_copied) return;
    node.renamed = out_.add({.op = Op::map, .stage = in_.stage(id)}, NodeIds{node.in_place},
                            in_.shape(id), in_.dtype(id));
  }

  const Graph& in_;
  Graph out_;
  std::vector<Node> nodes_;
  std::map<NodeId, Updated> updated_;
  /// Those arrays, by their first writes.
  std::multimap<NodeId, NodeId> by_write_;
};

}  // namespace

Graph detach_slices(Graph graph) {
  return has_updates(graph) ? Detacher(graph, false).run() : std::move(graph);
}

}  // namespace jiffy::optimize
