#include "tensor/composite.hpp"

#include <memory>

#include "tensor/expansion.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

std::vector<Tensor> all_results(const Tensor& node, const graph::Graph& body) {
  std::vector<Tensor> results;
  results.reserve(body.outputs.size());
  while (results.size() < body.outputs.size())
    results.push_back(result_of_expansion(node, body, results.size()));
  return results;
}

}  // namespace

std::vector<Tensor> apply_composite(const Composite& composite, std::span<const Tensor> arguments,
                                    Dims settings) {
  std::vector<Tensor> inputs;
  inputs.reserve(arguments.size());
  SmallVector<Node*, 8> nodes;
  ExpansionKey key(&composite);
  key.add(settings);
  for (const Tensor& x : arguments) {
    nodes.push_back(&node_of(inputs.emplace_back(typed(x))));
    key.add(*nodes.back());
  }
  const auto expand = [&] {
    Trace trace(Trace::Kind::jit);
    std::vector<Tensor> stand_ins;
    stand_ins.reserve(inputs.size());
    for (const Tensor& x : inputs) stand_ins.push_back(trace.input(x.shape(), x.dtype()));
    return Expansion(trace.finish(composite.expand(stand_ins, settings)));
  };
  const auto expansion = expansion_for(key, std::cref(expand));
  const graph::Routine routine =
      composite.routine == nullptr ? nullptr : composite.routine(inputs, settings);
  const graph::Composite attributes{.definition = &composite,
                                    .name = composite.name,
                                    .routine = routine,
                                    .needs_routine = routine != nullptr && composite.needs_routine,
                                    .arguments = inputs.size(),
                                    .settings = graph::Attributes(settings)};
  return all_results(record_expansion(*expansion, attributes, nodes), *expansion->body);
}

std::vector<Tensor> results_of_composite(const Tensor& node) {
  // A long trace may set the node aside between two results.
  const std::shared_ptr<const graph::Graph> held = node_of(node).primitive.body;
  return all_results(node, *held);
}

}  // namespace jiffy::detail
