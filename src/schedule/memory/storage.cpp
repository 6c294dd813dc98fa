#include "schedule/memory/storage.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "graph/slices.hpp"
#include "schedule/memory/early_checks.hpp"

namespace jiffy::schedule {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// Whether the node may lie in its first input's memory.
bool is_alias(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::reshape || is_slice(graph, id);
}

/// The node whose step makes this one.
NodeId step_of(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::result ? graph.input(id, 0) : id;
}

}  // namespace

std::vector<std::size_t> own_outputs(Graph& graph, const Boundary& boundary) {
  const std::vector<NodeId> outputs = std::exchange(graph.outputs, {});
  std::vector<std::size_t> positions;
  std::vector<bool> taken(graph.size());
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    NodeId id = outputs[at];
    // A result is row-major in any shape, so what was reshaped can be written there.
    if (at >= boundary.state.size() && graph.op(id) == Op::reshape) id = graph.input(id, 0);
    const bool is_unchanged =
        at < boundary.state.size() && id == graph.parameters()[boundary.state[at]];
    if (is_unchanged || element_count(graph.shape(id)) == 0) continue;
    const Op op = graph.op(id);
    if (taken[id] || op == Op::parameter || op == Op::constant || is_alias(graph, id)) {
      // The attribute keeps two copies of one node from being shared.
      const NodeId source = id;
      id = graph.add({.op = Op::map, .attributes = {static_cast<std::int64_t>(at)}}, {&source, 1},
                     Shape(graph.shape(source)), graph.dtype(source));
    } else {
      taken[id] = true;
    }
    graph.outputs.push_back(id);
    positions.push_back(at);
  }
  return positions;
}

Storage::Storage(const Graph& graph, const Fusion& fusion, const Boundary& boundary,
                 std::span<const std::size_t> positions, Builder& builder)
    : graph_(graph),
      fusion_(fusion),
      boundary_(boundary),
      builder_(builder),
      locations_(graph.size()),
      output_of_(graph.size(), kNone),
      owners_(graph.size()),
      read_until_(graph.size()),
      times_(graph.size()) {
  for (std::size_t at = 0; at < positions.size(); ++at)
    output_of_[graph.outputs[at]] = positions[at];
  for (NodeId id = 0; id < graph.size(); ++id) {
    owners_[id] = is_alias(graph, id) ? owners_[graph.input(id, 0)] : id;
  }
  find_last_reads();
  // An output that ends a chain of updates and loops is built in its place from the start.
  for (NodeId id = graph.size(); id-- > 0;) {
    const NodeId base = output_of_[id] == kNone ? graph::kNoNode : base_of(graph, id);
    if (base != graph::kNoNode && is_computed(base) && !has_own_layout(id) && consumes_base(id)) {
      output_of_[base] = output_of_[id];
    }
  }
}

void Storage::place_parameters() {
  for (const NodeId id : graph_.parameters()) set(id, boundary_.parameters[graph_.attribute(id)]);
}

bool Storage::is_computed(NodeId id) const {
  return graph_.op(id) != Op::parameter && graph_.op(id) != Op::constant;
}

bool Storage::has_own_layout(NodeId id) const {
  return output_of_[id] < boundary_.state.size() &&
         !is_row_major(graph_.shape(id), boundary_.outputs[output_of_[id]].strides);
}

bool Storage::consumes_base(NodeId id) const {
  const NodeId base = base_of(graph_, id);
  const NodeId step = step_of(graph_, id);
  const auto reads_base = [&](NodeId input) { return owners_[input] == base; };
  return owners_[base] == base && dies_at(base, times_[step]) &&
         std::ranges::count_if(graph_.inputs(step), reads_base) == 1;
}

NodeId Storage::enclosing_update(NodeId id) const {
  const std::size_t time = times_[id] + 1;
  const NodeId outer = time < fusion_.groups.size() ? fusion_.groups[time].step : graph::kNoNode;
  if (outer == graph::kNoNode || nested_update(graph_, outer) != id || !dies_at(id, time))
    return graph::kNoNode;
  const auto reads_base = [&](NodeId input) {
    return owners_[input] == owners_[graph_.input(id, 0)];
  };
  const auto reads_update = [&](NodeId input) { return owners_[input] == id; };
  return std::ranges::count_if(graph_.inputs(id), reads_base) == 1 &&
                 std::ranges::count_if(graph_.inputs(outer), reads_update) == 1
             ? outer
             : graph::kNoNode;
}

void Storage::find_last_reads() {
  std::set<Demand> checked;
  for (std::size_t time = 0; time < fusion_.groups.size(); ++time) {
    const Group& group = fusion_.groups[time];
    for (const Member& member : group.members) {
      times_[member.node] = time;
      for (const Leaf& leaf : member.leaves) read_until_[owners_[leaf.node]] = time + 1;
    }
    if (group.step == graph::kNoNode) continue;
    for (const NodeId input : graph_.inputs(group.step)) read_until_[owners_[input]] = time + 1;
    times_[group.step] = time;
    if (!boundary_.guards_state || boundary_.state.empty() || !can_fail(graph_, group.step))
      continue;
    const Op op = graph_.op(group.step);
    if (has_indices(graph_, group.step) && !checked.insert(demand_of(graph_, group.step)).second)
      continue;
    // A scatter into state checks its indices before it writes anything.
    safe_from_ = op == Op::scatter ? time : time + 1;
  }
  for (const NodeId output : graph_.outputs) read_until_[output] = kNone;
}

Location Storage::of(NodeId id) {
  if (graph_.op(id) == Op::view) {
    return of(graph_.input(id, 0)).viewed(graph_.view(id), graph_.dtype(id));
  }
  if (graph_.op(id) == Op::constant) {
    return {builder_.constant(graph_.attribute(id)), Strides::filled(graph_.rank(id), 0)};
  }
  return locations_[id];
}

NodeId Storage::replaced_by(NodeId id) const {
  if (output_of_[id] >= boundary_.state.size()) return graph::kNoNode;
  const std::size_t parameter = boundary_.state[output_of_[id]];
  const bool is_apart =
      boundary_.parameters[parameter].address != boundary_.outputs[output_of_[id]].address;
  return is_apart ? graph::kNoNode : graph_.parameters()[parameter];
}

bool Storage::reads_only_in_place(const Member& member, std::size_t time, NodeId old) const {
  const Group& group = fusion_.groups[time];
  const auto is_harmless = [&](const Leaf& leaf) {
    return owners_[leaf.node] != old || (leaf.node == old && leaf.at == member.result);
  };
  return !group.is_row(member) && std::ranges::all_of(group.members, [&](const Member& reader) {
    return std::ranges::all_of(reader.leaves, is_harmless);
  });
}

const Location& Storage::place(NodeId id, bool is_free, const Strides& strides) {
  const bool must_wait = (replaced_by(id) != graph::kNoNode || has_own_layout(id)) && !is_free;
  if (must_wait) waiting_.push_back(id);
  if (output_of_[id] != kNone && !must_wait) {
    const Location& output = boundary_.outputs[output_of_[id]];
    return locations_[id] =
               has_own_layout(id) ? output : Location{output.address, row_major(graph_.shape(id))};
  }
  // A loop may go on from it.
  if (must_wait && !has_own_layout(id))
    return locations_[id] = builder_.temporary(graph_.shape(id), graph_.dtype(id));
  const std::int64_t bytes = reach_of(graph_.shape(id), strides, graph_.dtype(id)).bytes;
  return locations_[id] = {builder_.temporary(bytes), strides};
}

bool Storage::may_overwrite(const Member& member, std::size_t time) const {
  const NodeId old = replaced_by(member.node);
  return old == graph::kNoNode ||
         (is_safe_to_write_state(time) &&
          (is_dead_by(old, time) ||
           (dies_at(old, time) && reads_only_in_place(member, time, old))));
}

bool Storage::is_written_too_soon(std::size_t output) const {
  const auto found =
      std::ranges::find(graph_.outputs, output, [&](NodeId id) { return output_of_[id]; });
  if (found == graph_.outputs.end()) return false;
  NodeId id = *found;
  if (fusion_.roles[id] == Role::root) {
    const std::vector<Member>& members = fusion_.groups[times_[id]].members;
    return !may_overwrite(*std::ranges::find(members, id, &Member::node), times_[id]);
  }
  // The parts of a chain of updates may be computed in their places.
  std::size_t time = times_[step_of(graph_, id)];
  for (; graph_.op(id) == Op::update; id = graph_.input(id, 0)) {
    const NodeId value = owners_[graph_.input(id, 1)];
    time = std::min(time, times_[fusion_.roles[value] == Role::root ? value : id]);
  }
  return graph_.op(id) == Op::constant && !is_dead_by(replaced_by(*found), time);
}

void Storage::place_member(const Member& member, std::size_t time, const Strides& strides) {
  place(member.node, may_overwrite(member, time), strides);
}

const Location& Storage::place_result(NodeId id, std::size_t time, const Strides& strides) {
  const NodeId old = replaced_by(id);
  // A scatter copies its base there before it checks any index, and so does one that is nested.
  const NodeId step = fusion_.groups[time].step;
  const bool checks_later = step != graph::kNoNode && graph_.op(step) == Op::scatter;
  const bool is_free = old != graph::kNoNode && is_dead_by(old, time) &&
                       is_safe_to_write_state(time) && !checks_later &&
                       graph_.op(id) != Op::scatter && !has_own_layout(id);
  return place(id, is_free, strides);
}

bool Storage::place_on_base(NodeId id) {
  const NodeId base = base_of(graph_, id);
  if (base == graph::kNoNode || !consumes_base(id) || has_own_layout(id)) return false;
  const bool is_own_state =
      replaced_by(id) == base && is_safe_to_write_state(times_[step_of(graph_, id)]);
  if (!is_computed(base) && !is_own_state) return false;
  if (graph_.op(id) == Op::result && !is_row_major(graph_.shape(id), locations_[base].strides))
    return false;
  locations_[id] = locations_[base];
  return true;
}

bool Storage::lies_in_guarded_state(NodeId id) const {
  while (enclosing_update(id) != graph::kNoNode) id = enclosing_update(id);
  return boundary_.guards_state && replaced_by(id) != graph::kNoNode &&
         locations_[id].address == boundary_.outputs[output_of_[id]].address;
}

std::vector<Call> Storage::final_copies() const {
  std::vector<Call> copies;
  copies.reserve(waiting_.size());
  for (const NodeId id : waiting_) {
    copies.push_back(Call::copy(boundary_.outputs[output_of_[id]], locations_[id], graph_.shape(id),
                                graph_.dtype(id)));
  }
  return copies;
}

}  // namespace jiffy::schedule
