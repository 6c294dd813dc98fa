#include "transform/derivatives/custom.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "base/fail.hpp"
#include "jiffy/transform/custom_vjp.hpp"
#include "jiffy/transform/tape.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/derivatives/activity.hpp"
#include "transform/paths.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

/// A custom node's rule, ready to be applied.
class Rule {
 public:
  /// `varies(input)` says whether the derivative being taken reaches that input.
  template <class Varies>
  Rule(Node& node, Varies varies)
      : counts(graph::Custom::decode(node.primitive.attributes)), node_(node) {
    for (std::size_t at = counts.first_sealed(); at < counts.first_residual(); ++at) {
      if (!varies(at)) continue;
      fail(
          "custom_jvp or custom_vjp: the result depends on a {}{} that is being differentiated, "
          "and that the rule does not cover; pass it as an argument and give its derivative, or "
          "use stop_gradient",
          node.inputs[at]->dtype, node.inputs[at]->shape);
    }
    for (std::size_t at = 0; at < counts.values; ++at) {
      results.push_back(
          result(handle_to(node), at, node.inputs[at]->shape, node.inputs[at]->dtype));
    }
  }

  /// What its body takes to give the arguments' cotangents, given the results'.
  std::vector<Tensor> inputs_for(std::span<const Tensor> cotangents) const {
    std::vector<Tensor> inputs = joined(results, cotangents);
    for (std::size_t at = counts.first_residual(); at < node_.inputs.size(); ++at) {
      inputs.push_back(handle_to(*node_.inputs[at]));
    }
    return inputs;
  }

  graph::Custom counts;
  std::vector<Tensor> results;

 private:
  Node& node_;
};

/// The nodes from before a place on the tape that a derivative could reach from these values,
/// without passing any before `end`. A trace's inputs are on no tape, but what they stand for may
/// be.
std::vector<Tensor> reached_before(std::size_t start, std::size_t end,
                                   std::span<const Tensor> values) {
  std::vector<Tensor> found;
  std::unordered_set<const Node*> seen;
  std::vector<Node*> pending;
  for (const Tensor& value : values) pending.push_back(&node_of(value));
  while (!pending.empty()) {
    Node* node = pending.back();
    pending.pop_back();
    if (blocks_derivatives(*node) || !seen.insert(node).second) continue;
    const std::size_t position = NodeTape::position_of(*node);
    if (position < start || node->primitive.op == graph::Op::parameter) {
      found.push_back(handle_to(*node));
    } else if (position >= end && position != Node::kNotTaped) {
      pending.insert(pending.end(), node->inputs.begin(), node->inputs.end());
    }
  }
  return found;
}

/// Whether the value of a parameter that is `given` has a say in when a `while_loop` ends.
bool ends_a_loop(const graph::Graph& graph, const std::vector<bool>& given) {
  std::vector<bool> reached(graph.size());
  std::unordered_map<graph::NodeId, std::vector<bool>> results;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    std::vector<bool> inputs;
    for (const graph::NodeId input : graph.inputs(id)) inputs.push_back(reached[input]);
    const graph::Op op = graph.op(id);
    reached[id] = op == graph::Op::parameter ? given[graph.attribute(id)]
                                             : std::ranges::any_of(inputs, std::identity());
    if (!reached[id]) continue;
    if (op == graph::Op::result) reached[id] = results[graph.input(id, 0)][graph.attribute(id)];
    // A value takes the paths that a difference between lanes does.
    if (has_body(op)) results[id] = reached_results(Flow::lanes, graph.primitive(id), inputs);
    if (op != graph::Op::scan) continue;
    const auto loop = graph::Scan::decode(graph.attributes(id));
    std::copy_n(results[id].begin(), loop.carries, inputs.begin());
    if ((loop.length == graph::Scan::kUnbounded && inputs[0]) ||
        ends_a_loop(graph.body(id), inputs))
      return true;
  }
  return false;
}

}  // namespace

bool needs_reverse_mode(const graph::Primitive& primitive) {
  if (!primitive.has_rules()) return false;
  const graph::Graph& body = *primitive.body;
  if (primitive.op == graph::Op::custom) {
    const std::size_t values = graph::Custom::decode(primitive.attributes).values;
    std::vector<bool> is_cotangent(body.parameters().size());
    for (std::size_t at = values; at < 2 * values; ++at) is_cotangent[at] = true;
    if (ends_a_loop(body, is_cotangent)) return true;
  }
  for (graph::NodeId id = 0; id < body.size(); ++id) {
    if (has_body(body.op(id)) && needs_reverse_mode(body.primitive(id))) return true;
  }
  return false;
}

std::vector<Tensor> record_custom(std::span<const Tensor> values, std::span<const Tensor> arguments,
                                  std::span<const Tensor> sealed, const LeafFunction& backward) {
  Recording recording = [&] {
    // Forward mode goes through the body in reverse, so any loop in it must keep its history.
    const Tape tape;
    Trace trace(Trace::Kind::sealed_body);
    std::vector<Tensor> inputs;
    for (const Tensor& like : joined(values, values)) {
      inputs.push_back(trace.input(like.shape(), like.dtype(), node_of(like).weak));
    }
    return trace.finish(backward(inputs));
  }();
  const graph::Custom custom{values.size(), arguments.size(), sealed.size()};
  const Tensor node =
      record_with_body({.op = graph::Op::custom,
                        .attributes = custom.encode(),
                        .body = std::make_shared<const graph::Graph>(std::move(recording.graph))},
                       joined(joined(values, arguments), joined(sealed, recording.captured)));
  std::vector<Tensor> results;
  for (const Tensor& value : values) {
    results.push_back(
        result(node, results.size(), value.shape(), value.dtype(), node_of(value).weak));
  }
  return results;
}

std::vector<Tensor> pull_back_custom(Node& node, const std::vector<bool>& wanted,
                                     std::vector<Tensor> results) {
  const Rule rule(node, [&](std::size_t input) { return wanted[input]; });
  results.resize(rule.counts.values);
  for (std::size_t at = 0; at < results.size(); ++at)
    results[at] = or_zeros(results[at], rule.results[at]);
  return joined(std::vector<Tensor>(rule.counts.values),
                replay(*node.primitive.body, rule.inputs_for(results)));
}

/// The rule is linear in the cotangents, so its own pullback is the forward derivative. It runs on
/// zeros, which are nobody's gradient to print.
std::vector<Dual> push_forward_custom(Node& node, std::span<const Tensor> tangents) {
  const Rule rule(node, [&](std::size_t input) { return tangents[input].has_value(); });
  if (needs_reverse_mode(node.primitive)) {
    fail(
        "custom_vjp: backward has a while_loop whose number of steps depends on the cotangent, so "
        "it gives no forward-mode derivative; use grad or vjp, or a fixed number of steps");
  }
  Tape tape;
  std::vector<Tensor> cotangents;
  cotangents.reserve(rule.results.size());
  for (const Tensor& value : rule.results) cotangents.push_back(tape.watch(or_zeros({}, value)));
  const std::vector<Tensor> pushed =
      tape.pull_back(replay_quietly(*node.primitive.body, rule.inputs_for(cotangents)),
                     tangents.subspan(rule.counts.values, rule.counts.arguments));
  std::vector<Dual> duals;
  duals.reserve(rule.results.size());
  for (const Tensor& value : rule.results) duals.push_back({value, pushed[duals.size()]});
  return duals;
}

CustomCall::CustomCall(std::vector<Tensor> arguments)
    : arguments_(std::move(arguments)), start_(NodeTape::size()) {
  // With nodes of their own, a use of an argument is told from a use of the same tensor, captured.
  for (const Tensor& argument : arguments_) {
    stand_ins_.push_back(is_inexact(argument.dtype()) ? alias(argument) : argument);
  }
  stand_ins_end_ = NodeTape::size();
}

std::vector<Tensor> CustomCall::finish(std::span<const Tensor> values,
                                       std::span<const Tensor> residuals,
                                       const LeafFunction& backward) const {
  const auto body = [&](std::span<const Tensor> inputs) {
    std::vector<Tensor> given = joined(residuals, inputs.subspan(values.size()));
    for (Tensor& residual : std::span(given).first(residuals.size())) {
      const auto same = std::ranges::find(values, &node_of(residual), TensorAccess::node);
      const bool is_argument =
          std::ranges::count(stand_ins_, &node_of(residual), TensorAccess::node) > 0;
      if (same != values.end() && !is_argument) {
        residual = inputs[static_cast<std::size_t>(same - values.begin())];
      }
    }
    std::vector<Tensor> cotangents = backward(given);
    for (std::size_t at = 0; at < cotangents.size(); ++at) {
      const Tensor& argument = arguments_[at];
      cotangents[at] = cotangents[at].has_value() && is_inexact(argument.dtype())
                           ? accepted("custom_vjp: the cotangent", cotangents[at], argument)
                           : or_zeros({}, argument);
    }
    return cotangents;
  };
  return record_custom(values, arguments_, reached_before(start_, stand_ins_end_, values), body);
}

}  // namespace jiffy::detail
