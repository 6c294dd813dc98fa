#include "transform/derivatives/composite.hpp"

#include <algorithm>

#include "jiffy/transform/tape.hpp"
#include "tensor/composite.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

std::vector<Tensor> transposed(const Composite& composite, const Application& use,
                               std::span<const Tensor> cotangents,
                               const std::vector<bool>& wanted) {
  Tape tape;
  std::vector<Tensor> tangents(use.arguments.size());
  for (std::size_t at = 0; at < tangents.size(); ++at) {
    const Tensor watched = tape.watch(or_zeros({}, use.arguments[at]), !wanted[at]);
    if (wanted[at]) tangents[at] = watched;
  }
  std::vector<Tensor> outputs;
  std::vector<Tensor> seeds;
  for (std::size_t at = 0; const Tensor& pushed : composite.push_forward(use, tangents)) {
    const Tensor& seed = cotangents[at++];
    if (!pushed.has_value() || !seed.has_value()) continue;
    outputs.push_back(pushed);
    seeds.push_back(seed);
  }
  return tape.pull_back(outputs, seeds);
}

}  // namespace

std::vector<Tensor> pull_back_composite(Node& node, const std::vector<bool>& wanted,
                                        std::vector<Tensor> results) {
  const auto attributes = graph::Composite::decode(node.primitive.attributes);
  const Composite& composite = definition_of(attributes);
  std::vector<Tensor> arguments;
  for (Node* input : Operands(node.inputs).first(attributes.arguments))
    arguments.push_back(handle_to(*input));
  const std::vector<Tensor> values = results_of_composite(handle_to(node));
  results.resize(values.size());
  const Application use{arguments, values, attributes.settings};
  return composite.pull_back == nullptr ? transposed(composite, use, results, wanted)
                                        : composite.pull_back(use, results, wanted);
}

std::vector<Dual> push_forward_composite(Node& node, std::span<const Tensor> inputs,
                                         std::span<const Tensor> tangents) {
  const auto attributes = graph::Composite::decode(node.primitive.attributes);
  const bool is_same = std::ranges::equal(node.inputs, inputs, {}, {}, TensorAccess::node);
  const std::vector<Tensor> values =
      results_of_composite(is_same ? handle_to(node) : record_with_body(node.primitive, inputs));
  std::vector<Tensor> pushed =
      definition_of(attributes)
          .push_forward({inputs.first(attributes.arguments), values, attributes.settings},
                        tangents.first(attributes.arguments));
  pushed.resize(values.size());
  std::vector<Dual> duals;
  duals.reserve(values.size());
  for (const Tensor& value : values) duals.push_back({value, pushed[duals.size()]});
  return duals;
}

}  // namespace jiffy::detail
