#include "schedule/trees.hpp"

#include <algorithm>

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;
using graph::View;

/// A node with more inlined nodes and leaves under it than this starts a tree.
constexpr int kMaxTreeSize = 24;

/// How a node is used, seen through any views of it.
struct Uses {
  int count = 0;
  /// Some use would compute an element more than once.
  bool repeated = false;
  bool needs_memory = false;
};

std::vector<Uses> find_uses(const Graph& graph) {
  std::vector<Uses> uses(graph.size());
  for (const NodeId output : graph.outputs) uses[output].needs_memory = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    const Op op = graph.op(id);
    Uses use{.count = 1,
             .repeated = op == Op::contract,
             .needs_memory = op != Op::map && op != Op::reduce && op != Op::contract};
    if (op == Op::view) {
      use = uses[id];
      const View view = graph.view(id);
      use.repeated = use.repeated || view.repeated_axes(graph.shape(id)) != 0 ||
                     view.overlapping_axis(graph.shape(id));
    }
    for (const NodeId input : graph.inputs(id)) {
      uses[input] = {std::min(uses[input].count + use.count, 2),
                     uses[input].repeated || use.repeated,
                     uses[input].needs_memory || use.needs_memory};
    }
  }
  return uses;
}

Role role_of(Op op, graph::Fn fn, const Uses& uses, int tree_size) {
  switch (op) {
    case Op::constant:
    case Op::view: return Role::inlined;
    case Op::iota: return uses.needs_memory ? Role::root : Role::inlined;
    case Op::map:
      if (fn == graph::Fn::copy) return Role::root;  // It is there to be made in its turn.
      return uses.count > 1 || uses.repeated || uses.needs_memory || tree_size > kMaxTreeSize
                 ? Role::root
                 : Role::inlined;
    case Op::reduce:
    case Op::contract: return Role::root;
    case Op::parameter:
    case Op::reshape:
    case Op::update:
    case Op::gather:
    case Op::scatter:
    case Op::argsort:
    case Op::scan:
    case Op::custom:
    case Op::result: break;
  }
  return Role::given;
}

}  // namespace

std::vector<Role> assign_roles(const Graph& graph) {
  const std::vector<Uses> uses = find_uses(graph);
  std::vector<Role> roles(graph.size());
  std::vector<int> sizes(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    int size = graph.op(id) == Op::view ? 0 : 1;
    for (const NodeId input : graph.inputs(id)) size += sizes[input];
    roles[id] = role_of(graph.op(id), graph.fn(id), uses[id], size);
    sizes[id] = roles[id] == Role::inlined ? size : 1;
  }
  return roles;
}

Domain::Domain(const Graph& graph, NodeId root) {
  if (graph.op(root) == Op::contract) {
    graph::Contraction loops = graph.contraction(root);
    extents = std::move(loops.extents);
    reduced = all_axes(extents.size()) & ~all_axes(graph.rank(root));
    first = std::move(loops.a);
    second = std::move(loops.b);
  } else {
    const bool reduces = graph.op(root) == Op::reduce;
    extents = Shape(graph.shape(reduces ? graph.input(root, 0) : root));
    reduced = reduces ? graph.attribute(root) : 0;
    second = first = View::identity(extents);
  }
  result = View::origin(graph.rank(root));
  for (std::size_t axis = 0, kept = 0; axis < extents.size(); ++axis) {
    if (has_axis(reduced, axis)) {
      result.walks.push_back({});
    } else {
      result.add_axis(extents[axis], kept++);
    }
  }
}

}  // namespace jiffy::schedule
