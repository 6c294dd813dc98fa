// The gradient of a scan is a scan the other way. A scan that is recorded for a tape also stacks
// the carries that each step began with; a backward step starts from those, runs the body again and
// pulls back through it. Its carry holds the carries' cotangents, and the invariants' running sums.

#include <algorithm>
#include <utility>

#include "graph/graph.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/transform/grad.hpp"
#include "jiffy/transform/scan.hpp"
#include "tensor/record.hpp"
#include "transform/pullback.hpp"

namespace jiffy::detail {
namespace {

using graph::Graph;
using graph::NodeId;

/// Records a graph's nodes on these inputs, and returns its outputs.
std::vector<Tensor> replay(const Graph& graph, std::span<const Tensor> inputs) {
  std::vector<Tensor> values;
  values.reserve(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Shape shape(graph.shape(id));
    SmallVector<Node*, 3> operands;
    for (const NodeId input : graph.inputs(id)) operands.push_back(&node_of(values[input]));
    if (graph.op(id) == graph::Op::parameter) {
      values.push_back(inputs[graph.attribute(id)]);
    } else if (graph.op(id) == graph::Op::constant) {
      values.push_back(make_literal(graph.attribute(id), shape, graph.dtype(id)));
    } else {
      values.push_back(record(graph.primitive(id), operands, shape, graph.dtype(id)));
    }
  }
  std::vector<Tensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const NodeId output : graph.outputs) outputs.push_back(values[output]);
  return outputs;
}

/// For each carry, whether a derivative can lead from it to a result that has a cotangent. The
/// others get none, where zeros would turn an infinite derivative into NaN.
std::vector<bool> needed_carries(const Graph& body, std::size_t carries,
                                 std::span<const Tensor> results) {
  std::vector<bool> reached(body.size());
  std::vector<bool> needed(carries);
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (!results[at].has_value()) continue;
    reached[body.outputs[at]] = true;
    if (at < carries) needed[at] = true;
  }
  for (bool changed = true; std::exchange(changed, false);) {
    for (NodeId id = body.size(); id-- > 0;) {
      if (!reached[id] || body.fn(id) == graph::Fn::stop_gradient) continue;
      for (const NodeId input : body.inputs(id)) {
        if (is_floating(body.dtype(input))) reached[input] = true;
      }
    }
    for (std::size_t at = 0; at < carries; ++at) {
      if (needed[at] || !reached[body.parameters()[at]]) continue;
      needed[at] = true;
      reached[body.outputs[at]] = true;
      changed = true;
    }
  }
  return needed;
}

Tensor or_zeros(const Tensor& cotangent, const Tensor& like) {
  return cotangent.has_value() ? cotangent : zeros(like.shape(), like.dtype());
}

class BackwardScan {
 public:
  BackwardScan(Node& node, const std::vector<bool>& wanted, std::span<const Tensor> results)
      : body_(*node.primitive.body), loop_(graph::Scan::decode(node.primitive.attributes)) {
    for (Node* input : node.inputs) inputs_.push_back(handle_to(*input));
    const std::vector<bool> needed = needed_carries(body_, loop_.carries, results);
    for (std::size_t at = 0; at < inputs_.size(); ++at) {
      const bool is_carry = at < loop_.carries;
      if (is_carry ? !needed[at] : !wanted[at]) continue;
      if (is_sliced(at)) {
        stacked_.push_back(at);
      } else {
        carried_.push_back(at);
        carries_.push_back(or_zeros(is_carry ? results[at] : Tensor(), inputs_[at]));
      }
    }
    const std::size_t first_history = body_.outputs.size() - loop_.carries;
    for (std::size_t at = 0; at < loop_.carries + loop_.xs; ++at) {
      xs_.push_back(is_sliced(at) ? inputs_[at]
                                  : result(handle_to(node), body_, first_history + at));
    }
    for (std::size_t at = loop_.carries; at < results.size(); ++at) {
      if (!results[at].has_value()) continue;
      seeded_ys_.push_back(at);
      xs_.push_back(results[at]);
    }
  }

  std::vector<Tensor> run() const {
    const std::vector<Tensor> outputs =
        scan_leaves([&](std::span<const Tensor> given) { return step(given); }, carries_, xs_,
                    {.length = loop_.length, .reverse = !loop_.reverse});
    std::vector<Tensor> cotangents(inputs_.size());
    std::size_t next = 0;
    for (const std::size_t at : carried_) cotangents[at] = outputs[next++];
    for (const std::size_t at : stacked_) cotangents[at] = outputs[next++];
    return cotangents;
  }

 private:
  bool is_sliced(std::size_t input) const {
    return input >= loop_.carries && input < loop_.carries + loop_.xs;
  }

  std::vector<Tensor> step(std::span<const Tensor> given) const {
    const auto carries = given.first(carries_.size());
    const auto varying = given.subspan(carries.size(), loop_.carries + loop_.xs);
    std::vector<Tensor> arguments = inputs_;
    std::ranges::copy(varying, arguments.begin());

    Tape tape;
    for (const std::size_t at : carried_) arguments[at] = tape.watch(arguments[at]);
    for (const std::size_t at : stacked_) arguments[at] = tape.watch(arguments[at]);
    std::vector<Tensor> outputs = replay(body_, arguments);
    std::vector<Tensor> seeds(outputs.size());
    for (std::size_t n = 0; n < carried_.size(); ++n) {
      if (carried_[n] < loop_.carries) {
        seeds[carried_[n]] = carries[n];
      } else {
        // An invariant starts from its sum so far, which the step then adds to.
        outputs.push_back(arguments[carried_[n]]);
        seeds.push_back(carries[n]);
      }
    }
    std::size_t next = carries.size() + varying.size();
    for (const std::size_t at : seeded_ys_) seeds[at] = given[next++];

    std::vector<Tensor> pulled = tape.pull_back(outputs, seeds);
    for (std::size_t n = 0; n < pulled.size(); ++n) {
      const std::size_t at = n < carried_.size() ? carried_[n] : stacked_[n - carried_.size()];
      pulled[n] = or_zeros(pulled[n], arguments[at]);
    }
    return pulled;
  }

  const Graph& body_;
  graph::Scan loop_;
  std::vector<Tensor> inputs_;
  /// The inputs whose cotangents the backward scan carries, and those whose it stacks.
  std::vector<std::size_t> carried_;
  std::vector<std::size_t> stacked_;
  /// The ys that have cotangents.
  std::vector<std::size_t> seeded_ys_;
  std::vector<Tensor> carries_;
  std::vector<Tensor> xs_;
};

}  // namespace

std::vector<Tensor> pull_back_scan(Node& node, const std::vector<bool>& wanted,
                                   std::span<const Tensor> results) {
  return BackwardScan(node, wanted, results).run();
}

}  // namespace jiffy::detail
