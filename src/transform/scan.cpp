#include "jiffy/transform/scan.hpp"

#include "base/fail.hpp"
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

TracedBody trace_body(const ScanBody& body, std::span<const Tensor> carries,
                      std::span<const Tensor> xs) {
  Trace trace(Trace::Kind::loop_body);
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
  for (const Tensor& output : body(inputs)) {
    const std::size_t at = outputs.size();
    outputs.push_back(at < carries.size() ? conform("scan: the carry", output, carries[at])
                                          : strong(output));
    types.push_back(type_of(outputs.back()));
  }
  // A gradient needs the carries that each step began with. If none is taken, these are pruned.
  if (NodeTape::is_open()) {
    outputs.insert(outputs.end(), inputs.begin(), inputs.begin() + std::ssize(carries));
  }
  return {trace.finish(outputs), std::move(types)};
}

/// Gives each plain number among the carries the dtype that a step left it with. Returns whether
/// any changed, in which case the body must be traced again.
bool settle_carries(std::vector<Tensor>& carries, std::span<const Type> after) {
  bool changed = false;
  for (std::size_t at = 0; at < carries.size(); ++at) {
    const Type before = type_of(carries[at]);
    if (before == after[at]) continue;
    carries[at] = cast("scan", carries[at], settle(promote("scan", before, after[at])));
    changed = true;
  }
  return changed;
}

}  // namespace

std::vector<Tensor> scan_leaves(const ScanBody& body, std::span<const Tensor> carries,
                                std::span<const Tensor> xs, const ScanOptions& options) {
  const graph::Scan loop{step_count(xs, options.length), options.reverse, carries.size(),
                         xs.size()};
  std::vector<Tensor> initial(carries.begin(), carries.end());
  TracedBody traced = trace_body(body, initial, xs);
  while (settle_carries(initial, traced.types)) traced = trace_body(body, initial, xs);

  std::vector<Node*> inputs;
  for (const std::span<const Tensor> group :
       {std::span<const Tensor>(initial), xs, std::span<const Tensor>(traced.recording.captured)}) {
    for (const Tensor& input : group) inputs.push_back(&node_of(input));
  }
  const auto graph = std::make_shared<const graph::Graph>(std::move(traced.recording.graph));
  // The node has no value of its own. A floating dtype lets derivatives through to its results.
  const Tensor node = record({.op = graph::Op::scan, .attributes = loop.encode(), .body = graph},
                             inputs, {}, float32);
  std::vector<Tensor> results;
  results.reserve(traced.types.size());
  for (const Type type : traced.types) {
    results.push_back(result(node, *graph, results.size(), type.weak));
  }
  return results;
}

}  // namespace jiffy::detail
