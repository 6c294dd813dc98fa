#include "transform/paths.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <unordered_map>

#include "tensor/record.hpp"
#include "transform/batching/batch.hpp"

namespace jiffy::detail {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// As `reached_results`, for a graph's outputs and its parameters. When asked again, it enters only
/// the bodies whose inputs have changed.
class Reach {
 public:
  Reach(Flow flow, const Graph& graph) : flow_(flow), graph_(graph) {}

  std::vector<bool> outputs(const std::vector<bool>& parameters) {
    std::vector<bool> reached(graph_.size());
    std::vector<bool> inputs;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      inputs.clear();
      for (const NodeId input : graph_.inputs(id)) inputs.push_back(reached[input]);
      reached[id] =
          graph_.op(id) == Op::parameter ? parameters[graph_.attribute(id)] : visit(id, inputs);
    }
    std::vector<bool> list;
    list.reserve(graph_.outputs.size());
    for (const NodeId output : graph_.outputs) list.push_back(reached[output]);
    return list;
  }

 private:
  struct Entered {
    std::vector<bool> inputs;
    std::vector<bool> results;
  };

  bool visit(NodeId id, const std::vector<bool>& inputs) {
    const bool is_source = flow_ == Flow::lanes && parts_lanes(graph_, id);
    if (!is_source && std::ranges::none_of(inputs, std::identity())) return false;
    if (flow_ == Flow::derivative && blocks_derivatives(graph_.dtype(id), graph_.fn(id)))
      return false;
    if (flow_ == Flow::lanes && is_in_any_lane(graph_, id)) return false;
    if (has_body(graph_.op(id)) && (!entered_.contains(id) || entered_[id].inputs != inputs)) {
      entered_[id] = {inputs, reached_results(flow_, graph_.primitive(id), inputs)};
    }
    return graph_.op(id) != Op::result ||
           entered_[graph_.input(id, 0)].results[graph_.attribute(id)];
  }

  Flow flow_;
  const Graph& graph_;
  std::unordered_map<NodeId, Entered> entered_;
};

/// Marks one of the results of a node that has a body.
void mark_result(std::vector<bool>& results, std::size_t position) {
  results.resize(std::max(results.size(), position + 1));
  results[position] = true;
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
    if (graph.op(id) == Op::result) mark_result(results[graph.input(id, 0)], graph.attribute(id));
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

std::vector<bool> key_inputs(const graph::Primitive& primitive, std::vector<bool> results);

/// As `random_keys`, where some outputs are keys too.
std::vector<bool> key_parameters(const Graph& graph, const std::vector<bool>& outputs) {
  std::vector<bool> is_key(graph.size());
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    if (outputs[at]) is_key[graph.outputs[at]] = true;
  }
  std::unordered_map<NodeId, std::vector<bool>> results;
  for (NodeId id = graph.size(); id-- > 0;) {
    std::vector<bool> inputs;
    if (graph.fn(id) == graph::Fn::threefry) {
      inputs = {true};
    } else if (has_body(graph.op(id))) {
      inputs = key_inputs(graph.primitive(id), results[id]);
    } else if (is_key[id] && graph.op(id) == Op::result) {
      mark_result(results[graph.input(id, 0)], graph.attribute(id));
    } else if (is_key[id]) {
      inputs.assign(graph.inputs(id).size(), true);
    }
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      const NodeId input = graph.input(id, at);
      if (inputs[at] && graph.dtype(input) == uint64) is_key[input] = true;
    }
  }
  std::vector<bool> parameters;
  for (const NodeId id : graph.parameters()) parameters.push_back(is_key[id]);
  return parameters;
}

/// The same for a node that has a body. Either list may stop after its last true entry.
std::vector<bool> key_inputs(const graph::Primitive& primitive, std::vector<bool> results) {
  if (primitive.op == Op::custom) {
    // Its results are its first inputs. The rule may draw too, from a residual.
    const auto custom = graph::Custom::decode(primitive.attributes);
    const std::vector<bool> in_rule = random_keys(*primitive.body);
    results.resize(custom.first_residual());
    results.insert(results.end(), in_rule.begin() + static_cast<std::ptrdiff_t>(2 * custom.values),
                   in_rule.end());
    return results;
  }
  if (primitive.op == Op::composite) return key_parameters(*primitive.body, results);
  results.resize(primitive.body->outputs.size());
  for (;;) {
    std::vector<bool> inputs = key_parameters(*primitive.body, results);
    if (!join_carries(primitive, results, inputs)) return inputs;
  }
}

}  // namespace

bool blocks_derivatives(DType dtype, graph::Fn fn) {
  using enum graph::Fn;
  return !is_inexact(dtype) || fn == stop_gradient || fn == floor || fn == round ||
         fn == floor_divide;
}

bool parts_lanes(const Graph& graph, NodeId id) {
  return has_body(graph.op(id)) && is_made_for_each_call(graph.primitive(id));
}

std::vector<bool> reached_results(Flow flow, const graph::Primitive& primitive,
                                  std::vector<bool> reached) {
  if (primitive.op == Op::custom) {
    const auto custom = graph::Custom::decode(primitive.attributes);
    if (flow == Flow::derivative) {
      reached.resize(custom.first_residual());
      std::fill_n(reached.begin(), custom.values, false);
    }
    const bool is_source = flow == Flow::lanes && is_made_for_each_call(primitive);
    reached.assign(custom.values, is_source || std::ranges::any_of(reached, std::identity()));
    return reached;
  }
  if (primitive.op == Op::composite) {
    reached.assign(primitive.result_count(), std::ranges::any_of(reached, std::identity()));
    return reached;
  }
  const auto loop = graph::Scan::decode(primitive.attributes);
  for (Reach reach(flow, *primitive.body);;) {
    // Lanes that stop at different steps differ in every carry. There are no ys.
    if (loop.guarded && reached[0]) {
      reached.assign(loop.carries, true);
      return reached;
    }
    std::vector<bool> results = reach.outputs(reached);
    if (!join_carries(primitive, reached, results)) return results;
  }
}

std::vector<bool> random_keys(const Graph& graph) { return key_parameters(graph, {}); }

std::vector<bool> needed_inputs(const graph::Primitive& primitive, std::vector<bool> needed) {
  if (primitive.op == Op::custom) {
    const auto custom = graph::Custom::decode(primitive.attributes);
    needed.assign(custom.values, false);
    needed.resize(custom.first_residual(), true);
    return needed;
  }
  if (primitive.op == Op::composite) {
    needed.assign(graph::Composite::decode(primitive.attributes).arguments, true);
    return needed;
  }
  needed.resize(primitive.body->outputs.size());
  for (;;) {
    std::vector<bool> inputs = needed_parameters(*primitive.body, needed);
    if (!join_carries(primitive, needed, inputs)) return inputs;
  }
}

}  // namespace jiffy::detail
