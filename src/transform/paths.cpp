#include "transform/paths.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <unordered_map>

#include "graph/graph.hpp"

namespace jiffy::detail {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// As `reached_results`, for a graph's outputs and its parameters.
std::vector<bool> reached_outputs(const Graph& graph, const std::vector<bool>& parameters) {
  std::vector<bool> reached(graph.size());
  std::unordered_map<NodeId, std::vector<bool>> results;
  std::vector<bool> inputs;
  for (NodeId id = 0; id < graph.size(); ++id) {
    inputs.clear();
    for (const NodeId input : graph.inputs(id)) inputs.push_back(reached[input]);
    if (graph.op(id) == Op::parameter) {
      reached[id] = parameters[graph.attribute(id)];
    } else if (has_body(graph.op(id))) {
      results[id] = reached_results(graph.primitive(id), inputs);
    } else if (!blocks_derivatives(graph.dtype(id), graph.fn(id))) {
      reached[id] = graph.op(id) == Op::result ? results[graph.input(id, 0)][graph.attribute(id)]
                                               : std::ranges::any_of(inputs, std::identity());
    }
  }
  std::vector<bool> outputs;
  for (const NodeId output : graph.outputs) outputs.push_back(reached[output]);
  return outputs;
}

/// As `needed_inputs`, for a graph's parameters and its outputs.
std::vector<bool> needed_parameters(const Graph& graph, const std::vector<bool>& outputs) {
  std::vector<bool> needed(graph.size());
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    if (outputs[at]) needed[graph.outputs[at]] = true;
  }
  std::unordered_map<NodeId, std::vector<bool>> results;
  std::vector<bool> parameters(graph.parameters().size());
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!needed[id] || blocks_derivatives(graph.dtype(id), graph.fn(id))) continue;
    if (graph.op(id) == Op::parameter) parameters[graph.attribute(id)] = true;
    if (graph.op(id) == Op::result) {
      std::vector<bool>& siblings = results[graph.input(id, 0)];
      siblings.resize(std::max<std::size_t>(siblings.size(), graph.attribute(id) + 1));
      siblings[graph.attribute(id)] = true;
    }
    const std::vector<bool> inputs = has_body(graph.op(id))
                                         ? needed_inputs(graph.primitive(id), results[id])
                                         : std::vector<bool>(graph.inputs(id).size(), true);
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      if (inputs[at]) needed[graph.input(id, at)] = true;
    }
  }
  return parameters;
}

/// A step's carries are the next one's, so each marked on either side becomes marked on both.
/// Returns whether that added any to `from`.
bool join_carries(const graph::Primitive& scan, std::vector<bool>& from, std::vector<bool>& to) {
  bool added = false;
  for (std::size_t at = 0; at < graph::Scan::decode(scan.attributes).carries; ++at) {
    added = added || (to[at] && !from[at]);
    from[at] = to[at] = from[at] || to[at];
  }
  return added;
}

}  // namespace

std::vector<bool> reached_results(const graph::Primitive& primitive, std::vector<bool> reached) {
  if (primitive.op == Op::custom) {
    const auto custom = graph::Custom::decode(primitive.attributes);
    bool is_reached = false;
    for (std::size_t at = custom.values; at < custom.first_residual(); ++at) {
      is_reached = is_reached || reached[at];
    }
    reached.assign(custom.values, is_reached);
    return reached;
  }
  for (;;) {
    std::vector<bool> results = reached_outputs(*primitive.body, reached);
    if (!join_carries(primitive, reached, results)) return results;
  }
}

std::vector<bool> needed_inputs(const graph::Primitive& primitive, std::vector<bool> needed) {
  if (primitive.op == Op::custom) {
    const auto custom = graph::Custom::decode(primitive.attributes);
    needed.assign(custom.values, false);
    needed.resize(custom.first_residual(), true);
    return needed;
  }
  needed.resize(primitive.body->outputs.size());
  for (;;) {
    std::vector<bool> inputs = needed_parameters(*primitive.body, needed);
    if (!join_carries(primitive, needed, inputs)) return inputs;
  }
}

}  // namespace jiffy::detail
