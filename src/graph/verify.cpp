#include "graph/verify.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "graph/ordering.hpp"

namespace jiffy::graph {
namespace {

bool same(Dims a, Dims b) { return std::ranges::equal(a, b); }

bool stays_inside(const View& view, Dims source, Dims result) {
  if (view.walks.size() != result.size()) return false;
  auto low = view.start;
  auto high = view.start;
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    const View::Walk& walk = view.walks[axis];
    if (walk.moves()) (walk.step < 0 ? low : high)[walk.axis] += walk.step * (result[axis] - 1);
  }
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    if (low[axis] < 0 || high[axis] >= source[axis]) return false;
  }
  return true;
}

/// Whether `slices` are those that a gather or a scatter names.
bool are_slices(const Graph& graph, NodeId id, NodeId slices) {
  const NodeId array = graph.input(id, 0);
  const NodeId indices = graph.input(id, 1);
  const Lookup lookup = graph.lookup(id);
  return lookup.axis < graph.rank(array) && graph.dtype(indices) == int64 &&
         same(lookup.slices_shape(graph.shape(array), graph.shape(indices)), graph.shape(slices)) &&
         graph.dtype(array) == graph.dtype(slices);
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
  if (fn == Fn::complex) return graph.dtype(id) == complex_dtype(operand);
  if (fn == Fn::real || fn == Fn::imag) return graph.dtype(id) == real_dtype(operand);
  return fn == Fn::convert || fn == Fn::bitcast ||
         graph.dtype(id) == (is_comparison(fn) ? bool_ : operand);
}

bool is_valid_sort(const Graph& graph, NodeId id) {
  const DType dtype = graph.dtype(graph.input(id, 0));
  const Dims rows = graph.shape(graph.input(id, 0));
  const Dims shape = graph.shape(id);
  if (size_of(dtype) < 4 || is_unsigned_integer(dtype) || shape.empty()) return false;
  if (Ordering::decode(graph.attributes(id)).gives_values)
    return graph.dtype(id) == dtype && same(rows, shape);
  return graph.dtype(id) == int64 && shape.back() <= rows.back() &&
         same(rows.first(rows.size() - 1), shape.first(shape.size() - 1));
}

bool is_valid_scan(const Graph& graph, NodeId id) {
  const Graph& body = graph.body(id);
  const Scan scan = Scan::decode(graph.attributes(id));
  verify(body);
  if (body.parameters().size() != graph.inputs(id).size()) return false;
  for (std::size_t at = 0; at < body.parameters().size(); ++at) {
    const NodeId parameter = body.parameters()[at];
    const Dims given = graph.shape(graph.input(id, at));
    if (!same(scan.is_sliced(at) ? given.subspan(1) : given, body.shape(parameter))) return false;
    if (graph.dtype(graph.input(id, at)) != body.dtype(parameter)) return false;
    if (at < scan.carries && !same(given, body.shape(body.outputs[at]))) return false;
  }
  if (scan.parallel && scan.carries > 0) return false;
  return !scan.guarded || (scan.xs == 0 && body.outputs.size() == scan.carries &&
                           body.dtype(body.outputs[0]) == bool_ && body.rank(body.outputs[0]) == 0);
}

bool is_valid_custom(const Graph& graph, NodeId id) {
  const Graph& body = graph.body(id);
  const Custom custom = Custom::decode(graph.attributes(id));
  verify(body);
  const std::size_t residuals = graph.inputs(id).size() - custom.first_residual();
  return body.parameters().size() == 2 * custom.values + residuals &&
         body.outputs.size() == custom.arguments;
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
             graph.view(id).repeated_axes(shape_of(1)) == 0 &&
             !graph.view(id).overlapping_axis(shape_of(1));
    case Op::gather: return are_slices(graph, id, id);
    case Op::scatter: return same(shape_of(0), shape) && are_slices(graph, id, inputs[2]);
    case Op::check:
      return graph.dtype(inputs[0]) == int64 && graph.dtype(id) == bool_ && shape.empty();
    case Op::argsort: return is_valid_sort(graph, id);
    case Op::reduce:
      return keeps_dtype && same(without_axes(shape_of(0), graph.attribute(id)), shape);
    case Op::contract:
      return keeps_dtype && graph.dtype(inputs[1]) == graph.dtype(id) &&
             same(Dims(graph.contraction(id).extents).first(shape.size()), shape);
    case Op::scan: return is_valid_scan(graph, id);
    case Op::custom: return is_valid_custom(graph, id);
    case Op::composite:
      verify(graph.body(id));
      return graph.body(id).parameters().size() == inputs.size();
    case Op::observe: return true;
    case Op::result: break;
  }
  return graph.result_type(inputs[0], graph.attribute(id)) ==
         std::pair(Shape(shape), graph.dtype(id));
}

}  // namespace

void verify(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) JIFFY_ENSURE(is_valid(graph, id));
}

}  // namespace jiffy::graph
