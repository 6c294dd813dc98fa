#include "schedule/origin.hpp"

#include <algorithm>

namespace jiffy::schedule {

using graph::NodeId;
using graph::Op;

Origins::Origins(const graph::Graph& graph, const Fusion& fusion) : graph_(graph), fusion_(fusion) {
  for (const auto& [id, text] : graph.labels) {
    labels_.emplace(graph.op(id) == Op::result ? graph.input(id, 0) : id, text);
  }
}

Origin Origins::of(const Group& group) const {
  Origin origin;
  if (group.step != graph::kNoNode) add(group.step, true, origin);
  for (const Member& member : group.members) add(member.node, member.stored, origin);
  return origin;
}

void Origins::add(NodeId id, bool stored, Origin& origin) const {
  const Op op = graph_.op(id);
  // A view is shared by whichever stages want it.
  if (op != Op::view) {
    origin.forward = origin.forward || graph_.stage(id) == graph::Stage::forward;
    origin.backward = origin.backward || graph_.stage(id) == graph::Stage::backward;
  }
  if (stored && !has_body(op) && op != Op::observe) origin.shapes.emplace_back(graph_.shape(id));

  std::vector<std::string>& labels = stored ? origin.stored_labels : origin.inlined_labels;
  for (auto [label, end] = labels_.equal_range(id); label != end; ++label) {
    if (std::ranges::find(labels, label->second) == labels.end()) labels.push_back(label->second);
  }
  for (const NodeId input : graph_.inputs(id)) {
    if (is_interior(graph_, fusion_.roles, input)) add(input, false, origin);
  }
}

}  // namespace jiffy::schedule
