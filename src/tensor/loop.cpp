#include "tensor/loop.hpp"

#include <string>

#include "base/fail.hpp"
#include "graph/slices.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

std::int64_t step_count(std::span<const Tensor> xs, std::optional<std::int64_t> length) {
  for (const Tensor& x : xs) {
    if (x.ndim() == 0) fail("scan: a scalar in xs has no axis to scan along; capture it instead");
    if (length && *length != x.shape(0)) {
      fail("scan: shape {} in xs does not have the loop's length, {}", x.shape(), *length);
    }
    length = x.shape(0);
  }
  if (!length) fail("scan: xs holds no tensor, so give the number of steps as {{.length = n}}");
  if (*length < 0) fail("scan: the length cannot be {}", *length);
  return *length;
}

struct TracedBody {
  Recording recording;
  /// Of the outputs that the caller asked for.
  std::vector<Type> types;
};

Trace::Kind kind_of_body(const graph::Scan& loop) {
  if (loop.length == 1) return Trace::Kind::sealed_body;
  return loop.guarded || loop.length == 0 ? Trace::Kind::guarded_body : Trace::Kind::body;
}

/// Whether a gather or a view takes a small part of a carry, as it stands or once it is updated.
/// With all such parts, a gradient may need no more of that carry.
bool is_part_of_carry(const graph::Graph& body, graph::NodeId id, std::size_t carries) {
  // A step often takes many views, but few slices at computed indices.
  const std::int64_t least_share = body.op(id) == graph::Op::view ? 16 : 4;
  graph::NodeId array = body.input(id, 0);
  while (is_slice(body, array) || is_update(body, array)) array = body.input(array, 0);
  return body.op(array) == graph::Op::parameter && body.attribute(array) < carries &&
         least_share * element_count(body.shape(id)) <= element_count(body.shape(array));
}

void add_history(graph::Graph& body, std::size_t carries) {
  std::vector<bool> is_stacked(body.size());
  for (const graph::NodeId id : std::span(body.outputs).subspan(carries)) is_stacked[id] = true;
  for (graph::NodeId id = 0; id < body.size(); ++id) {
    if (!is_stacked[id] && is_worth_keeping(body, id, carries)) body.outputs.push_back(id);
  }
  for (std::size_t at = 0; at < carries; ++at) body.outputs.push_back(body.parameters()[at]);
}

TracedBody trace_body(const char* operation, const graph::Scan& loop, const LeafFunction& body,
                      std::span<const Tensor> carries, std::span<const Tensor> xs) {
  Trace trace(kind_of_body(loop));
  std::vector<Tensor> inputs;
  inputs.reserve(carries.size() + xs.size());
  for (const Tensor& carry : carries) {
    inputs.push_back(trace.input(carry.shape(), carry.dtype(), node_of(carry).weak));
  }
  for (const Tensor& x : xs) {
    inputs.push_back(trace.input(without_axes(x.shape(), axis_bit(0)), x.dtype()));
  }
  std::vector<Tensor> outputs;
  std::vector<Type> types;
  const std::string what = text("{}: the carry", operation);
  for (const Tensor& output : body(inputs)) {
    const std::size_t at = outputs.size();
    outputs.push_back(at < carries.size() ? conform(what.c_str(), output, carries[at])
                                          : strong(output));
    types.push_back(type_of(outputs.back()));
  }
  Recording recording = trace.finish(outputs);
  if (NodeTape::may_reverse() && !loop.guarded && loop.length > 1)
    add_history(recording.graph, carries.size());
  return {std::move(recording), std::move(types)};
}

/// Gives each plain number among the carries the dtype that a step left it with. Returns whether
/// any changed, in which case the body must be traced again.
bool settle_carries(const char* operation, std::vector<Tensor>& carries,
                    std::span<const Type> after) {
  bool changed = false;
  for (std::size_t at = 0; at < carries.size(); ++at) {
    const Type before = type_of(carries[at]);
    if (before == after[at]) continue;
    carries[at] = cast(operation, carries[at], promote(operation, before, after[at]));
    changed = true;
  }
  return changed;
}

}  // namespace

bool is_worth_keeping(const graph::Graph& body, graph::NodeId id, std::size_t carries) {
  // Storing an element and loading it again takes about as long as so many terms of a product, or
  // as a math function does in a full vector.
  constexpr std::int64_t kLeastTerms = 64;
  constexpr int kLeastCost = 15;
  constexpr std::int64_t kMostElements = 4;
  if (!is_inexact(body.dtype(id))) return false;
  if (body.op(id) == graph::Op::map) {
    return graph::traits(body.fn(id)).cost >= kLeastCost &&
           element_count(body.shape(id)) <= kMostElements;
  }
  if (body.op(id) == graph::Op::gather || body.op(id) == graph::Op::view)
    return is_part_of_carry(body, id, carries);
  if (body.op(id) == graph::Op::result) return body.op(body.input(id, 0)) == graph::Op::composite;
  return body.op(id) == graph::Op::contract &&
         element_count(body.contraction(id).extents) / element_count(body.shape(id)) >= kLeastTerms;
}

std::vector<Tensor> record_loop(const char* operation, graph::Scan loop, const LeafFunction& body,
                                std::span<const Tensor> carries, std::span<const Tensor> xs) {
  loop.carries = carries.size();
  loop.xs = xs.size();
  std::vector<Tensor> inputs(carries.begin(), carries.end());
  TracedBody traced = trace_body(operation, loop, body, inputs, xs);
  while (settle_carries(operation, inputs, traced.types)) {
    traced = trace_body(operation, loop, body, inputs, xs);
  }
  inputs.insert(inputs.end(), xs.begin(), xs.end());
  inputs.insert(inputs.end(), traced.recording.captured.begin(), traced.recording.captured.end());

  const auto graph = std::make_shared<const graph::Graph>(std::move(traced.recording.graph));
  const Tensor node =
      record_with_body({.op = graph::Op::scan, .attributes = loop.encode(), .body = graph}, inputs);
  std::vector<Tensor> results;
  results.reserve(traced.types.size());
  for (const Type type : traced.types) {
    const std::size_t at = results.size();
    const Shape shape = loop.result_shape(at, graph->shape(graph->outputs[at]));
    check_shape(operation, shape);
    results.push_back(result(node, at, shape, type.dtype, type.weak));
  }
  return results;
}

std::vector<Tensor> scan_leaves(const LeafFunction& body, std::span<const Tensor> carries,
                                std::span<const Tensor> xs, const ScanOptions& options) {
  const graph::Scan loop{.length = step_count(xs, options.length), .reverse = options.reverse};
  return record_loop("scan", loop, body, carries, xs);
}

}  // namespace jiffy::detail
