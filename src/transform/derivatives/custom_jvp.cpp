// A forward rule is called once, on tangents of zeros that a tape watches. That tape's pullback is
// then the rule of a `custom` node, as `custom_vjp`'s is.
//
// The derivatives of what a rule records are one order higher than those of its function. So a rule
// that calls its own function gets the rule again only as often as derivatives are nested.

#include "jiffy/transform/custom_jvp.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/fail.hpp"
#include "jiffy/transform/custom_vjp.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/derivatives/derivative.hpp"
#include "transform/paths.hpp"

namespace jiffy {
namespace detail {
namespace {

/// How many of the open tapes take no derivative of what is being recorded.
constinit thread_local std::size_t spent_orders = 0;

/// While it lives, the rule's own tape does not count, nor does the derivative that it serves.
class InsideRule {
 public:
  InsideRule() { spent_orders += 2; }
  InsideRule(const InsideRule&) = delete;
  InsideRule& operator=(const InsideRule&) = delete;
  ~InsideRule() { spent_orders -= 2; }
};

void check_linear_body(const graph::Graph& graph, const std::vector<bool>& parameters);

/// Throws if a node cannot be linear in the inputs that hold tangents, of which there are some.
/// Returns which of its results do, if it has a body. Composites and other rules are trusted.
std::vector<bool> check_linear(const graph::Primitive& primitive, DType dtype,
                               std::vector<bool> inputs) {
  using enum graph::Fn;
  const graph::Op op = primitive.op;
  const graph::Fn fn = primitive.fn;
  if (has_body(op)) {
    std::vector<bool> results = reached_results(Flow::derivative, primitive, inputs);
    if (op == graph::Op::scan) {
      std::copy_n(results.begin(), graph::Scan::decode(primitive.attributes).carries,
                  inputs.begin());
      check_linear_body(*primitive.body, inputs);
    }
    return results;
  }
  constexpr std::array kLinear{copy, convert, negate, add, subtract, select, real, imag, complex};
  const bool multiplies = fn == multiply || op == graph::Op::contract;
  const bool is_linear = multiplies     ? !(inputs[0] && inputs[1])
                         : fn == divide ? !inputs[1]
                                        : std::ranges::count(kLinear, fn) > 0;
  if (op == graph::Op::observe || (is_linear && is_inexact(dtype) && op != graph::Op::argsort))
    return {};
  fail(
      "custom_jvp: the rule must be linear in the tangents, but it applies {} to one; for a rule "
      "that clips or iterates on a derivative, use custom_vjp",
      fn == copy ? name_of(op) : graph::traits(fn).name);
}

/// Follows the tangents through some nodes, which are known by keys of any kind.
template <class Key>
class TangentPaths {
 public:
  void add(Key key) { results_[key]; }
  bool has(Key key) const { return results_.contains(key); }

  void visit(Key key, const graph::Primitive& primitive, DType dtype, const auto& inputs) {
    std::vector<bool> reached;
    for (const Key input : inputs) reached.push_back(has(input));
    if (std::ranges::count(reached, true) == 0) return;
    if (primitive.op != graph::Op::result) {
      results_[key] = check_linear(primitive, dtype, std::move(reached));
      return;
    }
    const auto position = static_cast<std::size_t>(primitive.attributes[0]);
    if (is_inexact(dtype) && results_[inputs[0]][position]) add(key);
  }

 private:
  std::unordered_map<Key, std::vector<bool>> results_;
};

void check_linear_body(const graph::Graph& graph, const std::vector<bool>& parameters) {
  TangentPaths<graph::NodeId> paths;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    if (graph.op(id) == graph::Op::parameter && parameters[graph.attribute(id)]) paths.add(id);
    paths.visit(id, graph.primitive(id), graph.dtype(id), graph.inputs(id));
  }
}

/// Transposing anything else at zero would give a wrong derivative.
void check_linear_tape(const Tape& tape) {
  TangentPaths<const Node*> paths;
  for (const Tape::Input& input : tape.inputs()) {
    if (input.varies) paths.add(&node_of(input.tensor));
  }
  for (std::size_t at = tape.start(); at < NodeTape::size(); ++at) {
    const Node& node = NodeTape::at(at);
    paths.visit(&node, node.primitive, node.dtype, node.inputs);
  }
}

}  // namespace

std::vector<Tensor> custom_jvp_leaves(const LeafFunction& rule, std::span<const Tensor> arguments) {
  const CustomCall call({arguments.begin(), arguments.end()});
  Tape tape;
  std::vector<Tensor> given = call.stand_ins();
  for (const Tensor& argument : arguments) given.push_back(tape.watch(presented({}, argument)));
  const std::vector<Tensor> returned = [&] {
    const InsideRule inside;
    return rule(given);
  }();
  const auto values = std::span(returned).first(returned.size() / 2);
  std::vector<std::size_t> places;
  std::vector<Tensor> tangents;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const Tensor& tangent = returned[values.size() + at];
    if (!tangent.has_value() || !is_inexact(values[at].dtype())) continue;
    places.push_back(at);
    tangents.push_back(accepted("custom_jvp: the tangent", tangent, values[at]));
  }
  check_linear_tape(tape);
  return call.finish(values, {}, [&](std::span<const Tensor> cotangents) {
    std::vector<Tensor> seeds;
    seeds.reserve(places.size());
    for (const std::size_t at : places) seeds.push_back(typed(cotangents[at]));
    return tape.pull_back(tangents, seeds);
  });
}

}  // namespace detail

std::size_t derivative_order() {
  const std::size_t depth = detail::NodeTape::depth();
  return depth - std::min(depth, detail::spent_orders);
}

}  // namespace jiffy
