#include "transform/derivatives/pullback_step.hpp"

#include <algorithm>

#include "jiffy/transform/tape.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/derivatives/derivative.hpp"
#include "transform/paths.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

/// The most terms that one step's lookups may add to an element of an array's cotangent; or 1.
std::int64_t terms_per_step(const graph::Graph& body, graph::NodeId array) {
  std::int64_t terms = 0;
  for (graph::NodeId id = array; id < body.size(); ++id) {
    if (body.op(id) == graph::Op::gather && body.input(id, 0) == array)
      terms += element_count(body.shape(body.input(id, 1)));
  }
  return std::max<std::int64_t>(terms, 1);
}

}  // namespace

StepPullback::StepPullback(Node& node, const std::vector<bool>& wanted,
                           std::span<const Tensor> results)
    : body(*node.primitive.body), loop(graph::Scan::decode(node.primitive.attributes)) {
  for (Node* input : node.inputs) inputs.push_back(handle_to(*input));
  std::vector<bool> seeded;
  for (const Tensor& result : results) seeded.push_back(result.has_value());
  const std::vector<bool> needed = needed_inputs(node.primitive, seeded);
  const std::vector<bool> reached = reached_results(Flow::derivative, node.primitive, wanted);
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const bool is_carry = at < loop.carries;
    // Those left out get no cotangent, where zeros would turn an infinite derivative into NaN.
    if (!needed[at] || !(is_carry ? reached[at] : wanted[at])) continue;
    if (loop.is_sliced(at)) {
      stacked.push_back(at);
    } else {
      carried.push_back(at);
      last.push_back(convert(or_zeros(is_carry ? results[at] : Tensor(), inputs[at]),
                             carried_dtype(at, loop.length)));
    }
  }
}

bool StepPullback::is_summed(std::size_t input) const {
  return input >= loop.carries || body.outputs[input] == body.parameters()[input];
}

DType StepPullback::carried_dtype(std::size_t input, std::int64_t steps) const {
  const DType dtype = inputs[input].dtype();
  if (!is_summed(input) || steps <= 1) return dtype;
  // Either factor alone is then far beyond any limit, and their product cannot overflow.
  constexpr std::int64_t kPlenty = std::int64_t{1} << 30;
  const std::int64_t terms = terms_per_step(body, body.parameters()[input]);
  return sum_dtype(dtype, std::min(steps, kPlenty) * std::min(terms, kPlenty));
}

std::vector<Tensor> StepPullback::apply(const LeafFunction& run, std::span<const Tensor> given,
                                        const Known& known, std::span<const Tensor> after,
                                        std::span<const Tensor> ys) const {
  const auto sweep = [&] {
    Tape tape;
    std::vector<Tensor> arguments(given.begin(), given.end());
    for (const std::size_t at : carried) arguments[at] = tape.watch(typed(arguments[at]));
    for (const std::size_t at : stacked) arguments[at] = tape.watch(arguments[at]);
    const std::vector<Tensor> outputs = run(arguments);
    std::vector<Tensor> seeds(ys.begin(), ys.end());
    seeds.resize(outputs.size());
    std::vector<Tensor> sums(carried.size());
    for (std::size_t n = 0; n < carried.size(); ++n) {
      (is_summed(carried[n]) ? sums[n] : seeds[carried[n]]) = after[n];
    }
    std::vector<Tensor> pulled = tape.pull_back(outputs, seeds, sums);
    for (std::size_t n = 0; n < pulled.size(); ++n) {
      pulled[n] = or_zeros(pulled[n], tape.inputs()[n].tensor);
    }
    for (const std::size_t at : known.outputs) pulled.push_back(outputs[at]);
    return pulled;
  };
  if (known.values.empty()) return sweep();
  // The sweep must go through the nodes that compute those values, so they are replaced afterwards.
  const Recording whole = [&] {
    Trace trace(Trace::Kind::sealed_body);
    return trace.finish(sweep());
  }();
  std::vector<Tensor> pulled = replay(whole.graph, whole.captured, known.values);
  pulled.resize(pulled.size() - known.values.size());
  return pulled;
}

std::vector<Tensor> StepPullback::by_input(std::span<const Tensor> cotangents) const {
  std::vector<Tensor> list(inputs.size());
  std::size_t next = 0;
  for (const std::size_t at : carried) list[at] = convert(cotangents[next++], inputs[at].dtype());
  for (const std::size_t at : stacked) list[at] = cotangents[next++];
  return list;
}

}  // namespace jiffy::detail
