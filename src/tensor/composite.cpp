#include "tensor/composite.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <memory>

#include "base/per_thread.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "jiffy/tensor/reads.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

/// A thread forgets its expansions once it has so many.
constexpr std::size_t kMaxExpansions = 512;

struct Expansion {
  std::shared_ptr<const graph::Graph> body;
  /// The tables that it uses, which are the body's last parameters. They are not tensors, which a
  /// trace would take for captured state.
  std::vector<std::shared_ptr<Node>> tables;
};

Expansion trace_expansion(const Composite& composite, std::span<const Tensor> arguments,
                          Dims settings) {
  const Unobserved unobserved;
  const OutsideTraces outside_traces;
  const OutsideDerivatives outside_derivatives;
  const AuxiliaryScope auxiliary(false);
  Trace trace(Trace::Kind::jit);
  std::vector<Tensor> inputs;
  for (const Tensor& x : arguments) inputs.push_back(trace.input(x.shape(), x.dtype()));
  Recording recording = trace.finish(composite.expand(inputs, settings));
  Expansion expansion{std::make_shared<const graph::Graph>(std::move(recording.graph)), {}};
  for (const Tensor& table : recording.captured) {
    count_up(node_of(table).references);
    expansion.tables.emplace_back(&node_of(table), release);
  }
  return expansion;
}

Expansion expansion_of(const Composite& composite, std::span<const Tensor> arguments,
                       Dims settings) {
  std::vector<std::int64_t> key{std::bit_cast<std::int64_t>(&composite), std::ssize(arguments)};
  for (const Tensor& x : arguments) {
    key.insert(key.end(), {static_cast<std::int64_t>(x.dtype()), x.ndim()});
    key.insert(key.end(), x.shape().begin(), x.shape().end());
  }
  key.insert(key.end(), settings.begin(), settings.end());
  auto& known = per_thread<std::map<std::vector<std::int64_t>, Expansion>>();
  if (const auto found = known.find(key); found != known.end()) return found->second;
  Expansion expansion = trace_expansion(composite, arguments, settings);
  if (known.size() >= kMaxExpansions) known.clear();
  return known[std::move(key)] = std::move(expansion);
}

}  // namespace

std::vector<Tensor> apply_composite(const Composite& composite, std::span<const Tensor> arguments,
                                    Dims settings) {
  std::vector<Tensor> inputs;
  for (const Tensor& x : arguments) inputs.push_back(typed(x));
  const Expansion expansion = expansion_of(composite, inputs, settings);
  const graph::Routine routine =
      composite.routine == nullptr ? nullptr : composite.routine(inputs, settings);
  const graph::Composite attributes{.definition = &composite,
                                    .name = composite.name,
                                    .routine = routine,
                                    .needs_routine = routine != nullptr && composite.needs_routine,
                                    .arguments = inputs.size(),
                                    .settings = graph::Attributes(settings)};
  for (const auto& table : expansion.tables) inputs.push_back(handle_to(*table));
  return results_of_composite(record_with_body(
      {.op = graph::Op::composite, .attributes = attributes.encode(), .body = expansion.body},
      inputs));
}

std::vector<Tensor> results_of_composite(const Tensor& node) {
  // A long trace may set the node aside between two results.
  const std::shared_ptr<const graph::Graph> held = node_of(node).primitive.body;
  const graph::Graph& body = *held;
  std::vector<Tensor> results;
  results.reserve(body.outputs.size());
  for (const graph::NodeId id : body.outputs)
    results.push_back(result(node, results.size(), Shape(body.shape(id)), body.dtype(id)));
  return results;
}

}  // namespace jiffy::detail
