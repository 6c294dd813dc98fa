#include "schedule/fusion/trees.hpp"

#include <algorithm>

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;
using graph::View;

/// A node with more inlined nodes and leaves under it than this starts a tree.
constexpr int kMaxTreeSize = 24;

/// Work that takes more instructions than this is never inlined twice.
constexpr int kMaxCheapCost = 4;

/// How a node is used, seen through any views of it.
struct Uses {
  /// How many times each element would be computed, if it were inlined.
  int count = 0;
  /// Some use would compute an element over and over.
  bool repeated = false;
  bool needs_memory = false;
};

Role role_of(const Graph& graph, NodeId id, const Uses& uses, int cutoff) {
  const graph::Fn fn = graph.fn(id);
  switch (graph.op(id)) {
    case Op::constant:
    case Op::view: return Role::inlined;
    case Op::iota: return uses.needs_memory ? Role::root : Role::inlined;
    case Op::map:
      if (fn == graph::Fn::copy) return Role::root;  // It is there to be made in its turn.
      if (graph::traits(fn).cost > kMaxCheapCost) cutoff = std::min(cutoff, 1);
      return uses.count > cutoff || uses.repeated || uses.needs_memory ? Role::root : Role::inlined;
    case Op::gather:
      if (!is_fused_gather(graph, id)) break;
      return uses.count > std::min(cutoff, 1) || uses.repeated || uses.needs_memory ? Role::root
                                                                                    : Role::inlined;
    case Op::reduce:
    case Op::contract: return Role::root;
    case Op::parameter:
    case Op::reshape:
    case Op::update:
    case Op::scatter:
    case Op::argsort:
    case Op::check:
    case Op::scan:
    case Op::composite:
    case Op::custom:
    case Op::observe:
    case Op::result: break;
  }
  return Role::given;
}

/// What a node asks of each of its inputs.
Uses use_by(const Graph& graph, NodeId id, Role role, Uses own) {
  const Op op = graph.op(id);
  if (op == Op::view) {
    const View view = graph.view(id);
    own.repeated = own.repeated || view.repeated_axes(graph.shape(id)) != 0 ||
                   view.overlapping_axis(graph.shape(id));
    return own;
  }
  return {.count = role == Role::inlined ? own.count : 1,
          .repeated = op == Op::contract,
          .needs_memory = role == Role::given};
}

}  // namespace

bool is_fused_gather(const Graph& graph, NodeId id) {
  if (graph.op(id) != Op::gather || graph.rank(id) == 0) return false;
  NodeId array = graph.input(id, 0);
  const graph::Lookup lookup = graph.lookup(id);
  if (!lookup.is_proved || lookup.width > 0 || graph.rank(array) > 1) return false;
  if (graph.op(array) == Op::view) array = graph.input(array, 0);
  // A lone element could be computed by the same kernel, and then never be in memory.
  return graph.op(array) != Op::constant && graph.op(array) != Op::iota &&
         element_count(graph.shape(array)) > 1;
}

std::vector<Role> assign_roles(const Graph& graph, const Policy& policy) {
  const int cutoff = policy.fuses ? std::min(policy.inline_cutoff.value_or(1), kMaxTreeSize) : 0;
  std::vector<Role> roles(graph.size());
  std::vector<Uses> uses(graph.size());
  for (const NodeId output : graph.outputs) uses[output].needs_memory = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    roles[id] = role_of(graph, id, uses[id], cutoff);
    const Uses use = use_by(graph, id, roles[id], uses[id]);
    for (const NodeId input : graph.inputs(id)) {
      uses[input] = {std::min(uses[input].count + use.count, cutoff + 1),
                     uses[input].repeated || use.repeated,
                     uses[input].needs_memory || use.needs_memory};
    }
    if (graph.op(id) == Op::gather) uses[graph.input(id, 0)].needs_memory = true;
  }
  std::vector<int> sizes(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    int size = graph.op(id) == Op::view ? 0 : 1;
    for (const NodeId input : graph.inputs(id)) size += sizes[input];
    if (roles[id] == Role::inlined && graph.op(id) != Op::view && size > kMaxTreeSize)
      roles[id] = Role::root;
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
