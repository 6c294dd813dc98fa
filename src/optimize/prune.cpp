#include "optimize/prune.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace jiffy::optimize {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;

struct Pruned {
  Graph graph;
  /// The positions that its parameters had.
  std::vector<std::size_t> parameters;
};

/// What is left of a scan.
struct Loop {
  /// The body's outputs that are kept, in order.
  std::vector<std::size_t> outputs;
  graph::Primitive primitive;
  NodeIds inputs;
};

Pruned prune_to(const Graph& graph, std::span<const NodeId> outputs, std::span<const NodeId> kept);

/// A carry is needed if it is used, is the guard, or feeds a needed carry, a used y or an effect.
void add_needed_carries(const Graph& body, const graph::Scan& scan,
                        std::vector<std::size_t>& outputs) {
  std::vector<bool> listed(body.outputs.size());
  for (const std::size_t at : outputs) listed[at] = true;
  if (scan.guarded && !listed[0]) outputs.push_back(0);
  if (scan.guarded) listed[0] = true;

  std::vector<bool> live(body.size());
  std::vector<NodeId> pending = body.effects();
  for (const std::size_t at : outputs) pending.push_back(body.outputs[at]);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (live[id]) continue;
    live[id] = true;
    pending.insert(pending.end(), body.inputs(id).begin(), body.inputs(id).end());
    if (body.op(id) != Op::parameter || body.attribute(id) >= scan.carries ||
        listed[body.attribute(id)])
      continue;
    outputs.push_back(body.attribute(id));
    pending.push_back(body.outputs[body.attribute(id)]);
  }
}

/// `loop.outputs` comes in as the results that are used.
void prune_scan(const Graph& graph, NodeId id, Loop& loop) {
  const Graph& whole = graph.body(id);
  graph::Scan scan = graph::Scan::decode(graph.attributes(id));
  add_needed_carries(whole, scan, loop.outputs);
  std::ranges::sort(loop.outputs);

  NodeIds outputs;
  NodeIds carries;
  for (const std::size_t at : loop.outputs) {
    outputs.push_back(whole.outputs[at]);
    if (at < scan.carries) carries.push_back(whole.parameters()[at]);
  }
  Pruned body = prune_to(whole, outputs, carries);
  for (const std::size_t at : body.parameters) loop.inputs.push_back(graph.input(id, at));
  const auto invariants = std::ranges::lower_bound(body.parameters, scan.carries + scan.xs);
  scan.carries = carries.size();
  scan.xs = static_cast<std::size_t>(invariants - body.parameters.begin()) - scan.carries;
  loop.primitive = {.op = Op::scan,
                    .stage = graph.stage(id),
                    .attributes = scan.encode(),
                    .body = std::make_shared<const Graph>(std::move(body.graph))};
}

/// The parameters in `kept` stay even if they are unused.
Pruned prune_to(const Graph& graph, std::span<const NodeId> outputs, std::span<const NodeId> kept) {
  std::vector<bool> live(graph.size());
  std::unordered_map<NodeId, Loop> loops;
  for (const NodeId output : outputs) live[output] = true;
  for (const NodeId effect : graph.effects()) live[effect] = true;
  for (const NodeId parameter : kept) live[parameter] = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!live[id]) continue;
    std::span<const NodeId> inputs = graph.inputs(id);
    if (graph.op(id) == Op::result) loops[inputs[0]].outputs.push_back(graph.attribute(id));
    if (graph.op(id) == Op::scan) {
      prune_scan(graph, id, loops[id]);
      inputs = loops[id].inputs;
    }
    for (const NodeId input : inputs) live[input] = true;
  }

  Pruned pruned{graph.successor(), {}};
  std::vector<NodeId> renamed(graph.size(), graph::kNoNode);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    if (graph.op(id) == Op::parameter) {
      renamed[id] = pruned.graph.add_parameter(graph.shape(id), graph.dtype(id));
      pruned.parameters.push_back(graph.attribute(id));
      continue;
    }
    const bool is_scan = graph.op(id) == Op::scan;
    graph::Primitive primitive = is_scan ? loops[id].primitive : graph.primitive(id);
    NodeIds inputs = is_scan ? loops[id].inputs : NodeIds(graph.inputs(id));
    if (graph.op(id) == Op::result && graph.op(inputs[0]) == Op::scan) {
      const std::vector<std::size_t>& left = loops[inputs[0]].outputs;
      primitive.attributes[0] = std::ranges::lower_bound(left, graph.attribute(id)) - left.begin();
    }
    for (NodeId& input : inputs) input = renamed[input];
    renamed[id] = pruned.graph.add(primitive, inputs, graph.shape(id), graph.dtype(id));
  }
  for (const NodeId output : outputs) pruned.graph.outputs.push_back(renamed[output]);
  pruned.graph.inherit_labels(graph, renamed);
  return pruned;
}

}  // namespace

Graph prune(const Graph& graph) { return prune_to(graph, graph.outputs, graph.parameters()).graph; }

}  // namespace jiffy::optimize
