#include "graph/verify.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace jiffy::graph {
namespace {

bool same(Dims a, Dims b) { return std::ranges::equal(a, b); }

bool stays_inside(const View& view, Dims source, Dims result) {
  if (view.walks.size() != result.size()) return false;
  auto last = view.start;
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    const View::Walk& walk = view.walks[axis];
    if (walk.moves()) last[walk.axis] += walk.step * (result[axis] - 1);
  }
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    const auto [low, high] = std::minmax(view.start[axis], last[axis]);
    if (low < 0 || high >= source[axis]) return false;
  }
  return true;
}

/// Whether `slices` has the shape of `source` gathered at `indices`.
bool are_slices(const Graph& graph, NodeId source, NodeId indices, NodeId slices) {
  if (graph.rank(source) == 0 || graph.dtype(indices) != int64) return false;
  Shape shape(graph.shape(indices));
  shape.append(graph.shape(source).subspan(1));
  return same(shape, graph.shape(slices)) && graph.dtype(source) == graph.dtype(slices);
}

bool is_valid_map(const Graph& graph, NodeId id) {
  const Fn fn = graph.fn(id);
  const auto inputs = graph.inputs(id);
  if (inputs.size() != traits(fn).arity) return false;
  const DType operand = graph.dtype(inputs.back());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const DType expected = fn == Fn::select && at == 0 ? bool_ : operand;
    if (graph.dtype(inputs[at]) != expected) return false;
    if (!same(graph.shape(inputs[at]), graph.shape(id))) return false;
  }
  return fn == Fn::convert || fn == Fn::bitcast ||
         graph.dtype(id) == (is_comparison(fn) ? bool_ : operand);
}

bool is_valid_scan(const Graph& graph, NodeId id) {
  const Graph& body = graph.body(id);
  const Scan scan = Scan::decode(graph.attributes(id));
  verify(body);
  if (body.parameters().size() != graph.inputs(id).size()) return false;
  for (std::size_t at = 0; at < body.parameters().size(); ++at) {
    const NodeId parameter = body.parameters()[at];
    const Dims given = graph.shape(graph.input(id, at));
    const bool sliced = at >= scan.carries && at < scan.carries + scan.xs;
    if (!same(sliced ? given.subspan(1) : given, body.shape(parameter))) return false;
    if (graph.dtype(graph.input(id, at)) != body.dtype(parameter)) return false;
    if (at < scan.carries && !same(given, body.shape(body.outputs[at]))) return false;
  }
  return true;
}

bool is_valid(const Graph& graph, NodeId id) {
  const auto inputs = graph.inputs(id);
  if (std::ranges::any_of(inputs, [&](NodeId input) { return input >= id; })) return false;
  const Dims shape = graph.shape(id);
  const auto shape_of = [&](std::size_t at) { return graph.shape(inputs[at]); };
  const bool keeps_dtype = !inputs.empty() && graph.dtype(inputs[0]) == graph.dtype(id);
  switch (graph.op(id)) {
    case Op::parameter:
    case Op::constant: return inputs.empty();
    case Op::iota: return shape.size() == 1 && is_signed_integer(graph.dtype(id));
    case Op::map: return is_valid_map(graph, id);
    case Op::view: return keeps_dtype && stays_inside(graph.view(id), shape_of(0), shape);
    case Op::reshape: return keeps_dtype && element_count(shape_of(0)) == element_count(shape);
    case Op::update:
      return keeps_dtype && same(shape_of(0), shape) &&
             stays_inside(graph.view(id), shape, shape_of(1)) &&
             graph.view(id).repeated_axes(shape_of(1)) == 0;
    case Op::gather: return are_slices(graph, inputs[0], inputs[1], id);
    case Op::scatter:
      return same(shape_of(0), shape) && are_slices(graph, id, inputs[1], inputs[2]);
    case Op::reduce:
      return keeps_dtype && same(without_axes(shape_of(0), graph.attribute(id)), shape);
    case Op::contract:
      return keeps_dtype && graph.dtype(inputs[1]) == graph.dtype(id) &&
             same(Dims(graph.contraction(id).extents).first(shape.size()), shape);
    case Op::scan: return is_valid_scan(graph, id);
    case Op::result: break;
  }
  const Graph& body = graph.body(inputs[0]);
  const std::size_t output = graph.attribute(id);
  const Scan scan = Scan::decode(graph.attributes(inputs[0]));
  return same(scan.result_shape(output, body.shape(body.outputs.at(output))), shape);
}

}  // namespace

void verify(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) JIFFY_ENSURE(is_valid(graph, id));
}

}  // namespace jiffy::graph
