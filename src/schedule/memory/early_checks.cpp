#include "schedule/memory/early_checks.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "graph/rebuilder.hpp"
#include "graph/slices.hpp"

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;

/// Less than this is copied in the time that a check takes.
constexpr std::int64_t kLargeStateBytes = 1024;

/// By node: whether it is an update of large state, or depends on one. Empty if nothing could fail
/// after the first.
std::vector<bool> find_late(const Graph& graph, std::span<const std::size_t> state) {
  std::vector<bool> is_state(graph.size());
  for (const std::size_t at : state) {
    const NodeId id = graph.parameters()[at];
    is_state[id] = graph.bytes(id) >= kLargeStateBytes;
  }
  std::vector<bool> is_late(graph.size());
  bool has_written = false;
  bool may_fail = false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    may_fail = may_fail || (has_written && can_fail(graph, id));
    if (is_slice(graph, id)) is_state[id] = is_state[graph.input(id, 0)];
    is_late[id] =
        (is_update(graph, id) && is_state[graph.input(id, 0)]) ||
        std::ranges::any_of(graph.inputs(id), [&](NodeId input) { return is_late[input]; });
    has_written = has_written || is_late[id];
  }
  if (!may_fail) is_late.clear();
  return is_late;
}

}  // namespace

bool has_indices(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::gather || graph.op(id) == Op::scatter || graph.op(id) == Op::check;
}

bool can_fail(const Graph& graph, NodeId id) {
  const Op op = graph.op(id);
  if (op == Op::gather || op == Op::scatter) return !graph.lookup(id).is_proved;
  if (op != Op::scan) return op == Op::check || op == Op::composite || op == Op::observe;
  if (graph::Scan::decode(graph.attributes(id)).length > 1) return true;
  const Graph& body = graph.body(id);
  for (NodeId inner = 0; inner < body.size(); ++inner) {
    if (can_fail(body, inner)) return true;
  }
  return false;
}

Graph check_before_writing(Graph graph, std::span<const std::size_t> state) {
  if (state.empty() || graph.has_effects()) return graph;
  const std::vector<bool> is_late = find_late(graph, state);
  if (is_late.empty()) return graph;

  graph::Rebuilder rebuilder(graph);
  Graph& out = rebuilder.out;
  std::set<Demand> checked;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_late[id]) continue;
    rebuilder.copy(id);
    if (has_indices(graph, id)) checked.insert(demand_of(graph, id));
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_late[id] || !has_indices(graph, id) || is_late[graph.indices(id)] ||
        !can_fail(graph, id) || !checked.insert(demand_of(graph, id)).second)
      continue;
    out.add({.op = Op::check, .stage = graph.stage(id), .attributes = graph.check(id).encode()},
            NodeIds{rebuilder.renamed[graph.indices(id)]}, {}, bool_);
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_late[id]) rebuilder.copy(id);
  }
  return std::move(rebuilder).finish();
}

}  // namespace jiffy::schedule
