#include "backend/reference/nan_source.hpp"

#include <cmath>
#include <optional>

#include "base/fail.hpp"
#include "graph/print.hpp"
#include "graph/scalar.hpp"

namespace jiffy::reference {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

bool is_nan_at(const Array& array, std::int64_t at) {
  return is_floating(array.dtype()) &&
         std::isnan(from_bits<double>(graph::convert_bits(array.get(at), array.dtype(), float64)));
}

std::optional<std::int64_t> first_nan(const Array& array) {
  for (std::int64_t at = 0; is_floating(array.dtype()) && at < array.size(); ++at) {
    if (is_nan_at(array, at)) return at;
  }
  return std::nullopt;
}

/// The nearest label that the node is computed from, if one is near.
std::string label_before(const Graph& graph, NodeId id) {
  constexpr std::size_t kMaxSearched = 256;
  std::vector<NodeId> queue{id};
  for (std::size_t at = 0; at < queue.size() && at < kMaxSearched; ++at) {
    if (std::string label = graph::label_held_by(graph, queue[at]); !label.empty()) return label;
    for (const NodeId input : graph.inputs(queue[at])) queue.push_back(input);
  }
  return "";
}

std::shared_ptr<const std::string> blame(const Graph& graph, NodeId id, std::int64_t at,
                                         std::span<const Array> values) {
  std::string operands;
  for (const NodeId input : graph.inputs(id)) {
    operands += operands.empty() ? "" : ", ";
    operands += graph.op(id) == Op::map
                    ? graph::to_text(values[input].get(at), graph.dtype(input))
                    : text("{}{}", graph.dtype(input), Shape(graph.shape(input)));
  }
  Axes position(graph.shape(id));
  for (std::size_t axis = position.size(); axis-- > 0; at /= graph.shape(id)[axis]) {
    position[axis] = at % graph.shape(id)[axis];
  }
  const std::string label = label_before(graph, id);
  return std::make_shared<const std::string>(text(
      "{}({}) made a NaN, at {} of a {}{}{}{}", graph::operation_name(graph.op(id), graph.fn(id)),
      operands, position, graph.dtype(id), Shape(graph.shape(id)),
      graph.stage(id) == graph::Stage::backward ? ", in the backward pass" : "",
      label.empty() ? "" : text(", after '{}'", label)));
}

/// Each element's NaN comes from the same position of an operand, or else is new.
std::shared_ptr<const std::string> source_in_map(const Graph& graph, NodeId id,
                                                 std::span<const Array> values) {
  std::optional<std::int64_t> made;
  for (std::int64_t at = 0; at < values[id].size(); ++at) {
    if (!is_nan_at(values[id], at)) continue;
    std::span<const NodeId> inputs = graph.inputs(id);
    if (graph.fn(id) == graph::Fn::select)
      inputs = inputs.subspan(values[inputs[0]].get(at) != 0 ? 1 : 2, 1);
    bool is_passed_on = false;
    for (const NodeId input : inputs) {
      if (!is_nan_at(values[input], at)) continue;
      if (values[input].nan_source) return values[input].nan_source;
      is_passed_on = true;
    }
    if (!is_passed_on && !made) made = at;
  }
  return made ? blame(graph, id, *made, values) : nullptr;
}

std::shared_ptr<const std::string> source_of(const Graph& graph, NodeId id,
                                             std::span<const Array> values) {
  const std::optional<std::int64_t> at = first_nan(values[id]);
  const Op op = graph.op(id);
  if (!at || op == Op::constant) return nullptr;
  if (op == Op::parameter || op == Op::result) return values[id].nan_source;
  if (op == Op::map) return source_in_map(graph, id, values);
  bool is_passed_on = false;
  for (const NodeId input : graph.inputs(id)) {
    if (values[input].nan_source) return values[input].nan_source;
    is_passed_on = is_passed_on || first_nan(values[input]);
  }
  return is_passed_on ? nullptr : blame(graph, id, *at, values);
}

}  // namespace

void find_nan_source(const Graph& graph, NodeId id, std::span<Array> values) {
  values[id].nan_source = source_of(graph, id, values);
}

}  // namespace jiffy::reference
