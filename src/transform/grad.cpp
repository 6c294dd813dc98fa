#include "jiffy/transform/grad.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/pullback.hpp"

namespace jiffy {

Tensor stop_gradient(const Tensor& x) { return detail::alias(x, graph::Fn::stop_gradient); }

namespace detail {
namespace {

using graph::Op;

/// One reverse sweep over the end of the tape. A node is active if it depends on a watched tensor
/// in a way that a derivative can follow; only active nodes get cotangents.
class Sweep {
 public:
  Sweep(std::size_t start, std::span<const Tensor> watched)
      : start_(start),
        states_(NodeTape::size() - start, State::inactive),
        cotangents_(states_.size()) {
    for (const Tensor& tensor : watched) {
      if (const auto slot = slot_of(node_of(tensor))) states_[*slot] = State::watched;
    }
    for (std::size_t slot = 0; slot < states_.size(); ++slot) {
      const Node& node = NodeTape::at(start_ + slot);
      const bool blocks = !is_floating(node.dtype) || node.primitive.fn == graph::Fn::stop_gradient;
      if (states_[slot] == State::inactive && !blocks &&
          std::ranges::any_of(node.inputs, [&](const Node* input) { return is_active(*input); })) {
        states_[slot] = State::active;
      }
    }
  }

  void add(const Node& node, const Tensor& cotangent) {
    if (Tensor* total = total_of(node)) *total = plus(*total, cotangent);
  }

  void run() {
    for (std::size_t slot = states_.size(); slot-- > 0;) {
      if (states_[slot] != State::active) continue;
      Node& node = NodeTape::at(start_ + slot);
      const Tensor t = std::move(cotangents_[slot]);
      if (node.primitive.op == Op::scan) visit_scan(node);
      if (!t.has_value()) continue;
      if (node.primitive.op == Op::result) {
        visit_result(node, t);
        continue;
      }
      for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        Tensor* total = total_of(*node.inputs[input]);
        if (total != nullptr) *total = pull_back_input(node, input, t, *total);
      }
    }
  }

  Tensor cotangent_of(const Tensor& tensor) const {
    const auto slot = slot_of(node_of(tensor));
    return slot ? cotangents_[*slot] : Tensor();
  }

 private:
  enum class State : std::uint8_t { inactive, active, watched };

  std::optional<std::size_t> slot_of(const Node& node) const {
    const std::size_t position = NodeTape::position_of(node);
    if (position < start_ || position - start_ >= states_.size()) return std::nullopt;
    return position - start_;
  }

  bool is_active(const Node& node) const {
    const auto slot = slot_of(node);
    return slot && states_[*slot] != State::inactive;
  }

  /// A node's cotangent so far, or null if it gets none.
  Tensor* total_of(const Node& node) {
    return is_active(node) ? &cotangents_[*slot_of(node)] : nullptr;
  }

  void visit_result(const Node& node, const Tensor& t) {
    const Node* scan = node.inputs[0];
    std::vector<Tensor>& results = scan_cotangents_[scan];
    results.resize(scan->primitive.body->outputs.size());
    Tensor& total = results[static_cast<std::size_t>(node.primitive.attributes[0])];
    total = plus(total, t);
  }

  void visit_scan(Node& node) {
    const auto results = scan_cotangents_.find(&node);
    if (results == scan_cotangents_.end()) return;
    std::vector<bool> wanted;
    for (const Node* input : node.inputs) wanted.push_back(is_active(*input));
    const std::vector<Tensor> cotangents = pull_back_scan(node, wanted, results->second);
    for (std::size_t input = 0; input < cotangents.size(); ++input) {
      add(*node.inputs[input], cotangents[input]);
    }
  }

  std::size_t start_;
  std::vector<State> states_;
  std::vector<Tensor> cotangents_;
  std::unordered_map<const Node*, std::vector<Tensor>> scan_cotangents_;
};

}  // namespace

Tape::Tape() : start_(NodeTape::open()) {}
Tape::~Tape() { NodeTape::close(); }

Tensor Tape::watch(const Tensor& x) {
  watched_.push_back(alias(x));
  watched_end_ = NodeTape::size();
  return watched_.back();
}

Tensor Tape::unwatch(const Tensor& x) const {
  const Node& node = node_of(x);
  const std::size_t position = NodeTape::position_of(node);
  return position >= start_ && position < watched_end_ ? handle_to(*node.inputs[0]) : x;
}

std::vector<Tensor> Tape::pull_back(std::span<const Tensor> outputs,
                                    std::span<const Tensor> cotangents) const {
  Sweep sweep(start_, watched_);
  for (std::size_t at = 0; at < outputs.size(); ++at)
    sweep.add(node_of(outputs[at]), cotangents[at]);
  sweep.run();
  std::vector<Tensor> result;
  result.reserve(watched_.size());
  for (const Tensor& tensor : watched_) result.push_back(sweep.cotangent_of(tensor));
  return result;
}

std::vector<Tensor> Tape::gradients(const Tensor& scalar) const {
  if (scalar.ndim() != 0 || !is_floating(scalar.dtype())) {
    fail("grad: the function must return a floating-point scalar, not {}{}; take its sum or mean",
         scalar.dtype(), scalar.shape());
  }
  Trace::check_not_leaked(node_of(scalar));
  const Tensor seed = ones({}, scalar.dtype());
  std::vector<Tensor> result = pull_back({&scalar, 1}, {&seed, 1});
  for (std::size_t at = 0; at < result.size(); ++at) {
    if (!result[at].has_value()) {
      result[at] = zero_gradient(watched_[at]);
    } else if (node_of(watched_[at]).weak) {
      result[at] = map(graph::Fn::copy, {result[at]}, float64, true);
    }
  }
  return result;
}

Tensor zero_gradient(const Tensor& leaf) {
  return make_literal(0, leaf.shape(), leaf.dtype(), node_of(leaf).weak);
}

}  // namespace detail
}  // namespace jiffy
