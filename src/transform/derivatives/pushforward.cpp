#include "transform/derivatives/pushforward.hpp"

#include <array>
#include <utility>

#include "base/fail.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/transform/tape.hpp"
#include "tensor/loop.hpp"
#include "tensor/record.hpp"
#include "transform/derivatives/partials.hpp"
#include "transform/paths.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using graph::Op;

Tensor push_forward_map(Node& node, std::span<const Tensor> tangents) {
  const Fn fn = node.primitive.fn;
  if (fn == Fn::real) return real(tangents[0]);
  if (fn == Fn::imag) return imag(tangents[0]);
  if (fn == Fn::complex) {
    const Tensor part = handle_to(*node.inputs[0]);
    return make_complex(or_zeros(tangents[0], part), or_zeros(tangents[1], part));
  }
  Tensor total;
  for (std::size_t input = 0; input < tangents.size(); ++input) {
    if (tangents[input].has_value())
      total = plus(total, times_partial(node, input, tangents[input]));
  }
  return total.has_value() ? convert(total, node.dtype) : total;
}

/// For a node that is linear in all its floating-point and complex inputs together.
Tensor on_tangents(Node& node, std::span<const Tensor> tangents) {
  std::vector<Tensor> operands;
  for (std::size_t at = 0; at < tangents.size(); ++at) {
    const Tensor input = handle_to(*node.inputs[at]);
    operands.push_back(is_inexact(input.dtype()) ? or_zeros(tangents[at], input) : input);
  }
  return record(node.primitive, operands, node.shape, node.dtype);
}

Tensor push_forward_contract(Node& node, std::span<const Tensor> tangents) {
  Tensor total;
  for (std::size_t input = 0; input < 2; ++input) {
    if (!tangents[input].has_value()) continue;
    std::array operands{handle_to(*node.inputs[0]), handle_to(*node.inputs[1])};
    operands[input] = tangents[input];
    total = plus(total, record(node.primitive, operands, node.shape, node.dtype));
  }
  return total;
}

Tensor push_forward_extreme(Node& node, std::span<const Tensor> tangents) {
  const Winners winners(node);
  const auto of_winners = [&](const Tensor& wins, std::size_t input) {
    return where(wins, or_zeros(tangents[input], handle_to(*node.inputs[input])), 0);
  };
  const graph::Attributes& attributes = node.primitive.attributes;
  const Tensor first = of_winners(winners.first, 0);
  const Tensor total =
      node.primitive.op == Op::reduce
          ? reduce(Fn::add, first, static_cast<AxisSet>(attributes[0]))
          : scatter(Fn::add, first, handle_to(*node.inputs[1]), of_winners(winners.slices, 2),
                    graph::Lookup::decode(attributes));
  return total / winners.count;
}

/// A scan that carries and slices tangents beside the values.
class ForwardScan {
 public:
  ForwardScan(const Node& node, std::span<const Tensor> inputs, std::span<const Tensor> tangents)
      : body_(*node.primitive.body),
        loop_(graph::Scan::decode(node.primitive.attributes)),
        tangents_(tangents.begin(), tangents.end()) {
    for (const Tensor& input : inputs) inputs_.push_back(typed(input));
    // A carry may get a tangent from a step although it began with none.
    std::vector<bool> given;
    for (const Tensor& tangent : tangents) given.push_back(tangent.has_value());
    moves_ = reached_results(Flow::derivative, node.primitive, std::move(given));
    for (std::size_t at = 0; at < loop_.carries; ++at) {
      if (moves_[at]) tangents_[at] = or_zeros(tangents_[at], inputs_[at]);
    }
  }

  std::vector<Dual> run() const {
    return paired(record_loop(
        "jvp", loop_, [&](std::span<const Tensor> given) { return step(given); },
        with_tangents(0, loop_.carries), with_tangents(loop_.carries, loop_.carries + loop_.xs)));
  }

 private:
  /// Each tangent comes straight after its value.
  std::vector<Tensor> with_tangents(std::size_t first, std::size_t end) const {
    std::vector<Tensor> list;
    for (std::size_t at = first; at < end; ++at) {
      list.push_back(inputs_[at]);
      if (tangents_[at].has_value()) list.push_back(tangents_[at]);
    }
    return list;
  }

  std::vector<Tensor> step(std::span<const Tensor> given) const {
    std::vector<Tensor> arguments = inputs_;
    std::vector<Tensor> seeds = tangents_;
    for (std::size_t at = 0, next = 0; at < loop_.carries + loop_.xs; ++at) {
      arguments[at] = given[next++];
      if (seeds[at].has_value()) seeds[at] = given[next++];
    }
    Tape tape(Tape::Sweeps::forward_only);
    for (std::size_t at = 0; at < seeds.size(); ++at) {
      arguments[at] = tape.watch(arguments[at], !seeds[at].has_value());
    }
    std::vector<Tensor> values = replay_quietly(body_, arguments);
    const std::vector<Tensor> pushed = tape.push_forward(values, seeds);

    std::vector<Tensor> outputs;
    for (std::size_t at = 0; at < values.size(); ++at) {
      outputs.push_back(values[at]);
      if (moves_[at]) outputs.push_back(or_zeros(pushed[at], values[at]));
    }
    return outputs;
  }

  std::vector<Dual> paired(std::span<const Tensor> results) const {
    std::vector<Dual> duals(moves_.size());
    for (std::size_t at = 0, next = 0; at < duals.size(); ++at) {
      duals[at].value = results[next++];
      if (moves_[at]) duals[at].tangent = results[next++];
    }
    return duals;
  }

  const graph::Graph& body_;
  graph::Scan loop_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> tangents_;
  /// Which of the body's outputs have a tangent.
  std::vector<bool> moves_;
};

}  // namespace

Tensor push_forward_node(Node& node, std::span<const Tensor> tangents) {
  const bool chooses = node.primitive.fn == Fn::maximum || node.primitive.fn == Fn::minimum;
  switch (node.primitive.op) {
    case Op::map: return push_forward_map(node, tangents);
    case Op::view:
    case Op::reshape:
    case Op::update:
    case Op::gather: return on_tangents(node, tangents);
    case Op::scatter:
    case Op::reduce:
      return chooses ? push_forward_extreme(node, tangents) : on_tangents(node, tangents);
    case Op::argsort: return take_along_axis(tangents[0], sorted_from(node), -1);
    case Op::contract: return push_forward_contract(node, tangents);
    case Op::parameter:
    case Op::constant:
    case Op::iota:
    case Op::check:
    case Op::scan:
    case Op::custom:
    case Op::composite:
    case Op::observe:
    case Op::result: break;
  }
  fail_internally("the node has a rule for its value", __FILE__, __LINE__);
}

std::vector<Dual> push_forward_scan(const Node& node, std::span<const Tensor> inputs,
                                    std::span<const Tensor> tangents) {
  return ForwardScan(node, inputs, tangents).run();
}

}  // namespace jiffy::detail
