#include "jiffy/transform/tape.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/fail.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/derivatives/activity.hpp"
#include "transform/derivatives/composite.hpp"
#include "transform/derivatives/custom.hpp"
#include "transform/derivatives/pullback.hpp"
#include "transform/derivatives/pushforward.hpp"
#include "transform/derivatives/twins.hpp"

namespace jiffy::detail {
namespace {

using graph::Op;

constinit thread_local Tape* innermost_tape = nullptr;

/// A node's cotangent so far. It grows wider than the node, once it has many terms.
struct Total {
  Tensor sum;
  std::int64_t terms = 0;

  void make_room(const Node& node, std::int64_t more) {
    terms += more;
    if (!sum.has_value()) return;
    if (const DType wide = sum_dtype(node.dtype, terms); wide > sum.dtype())
      sum = convert(sum, wide);
  }

  Tensor take(DType dtype) {
    if (sum.has_value() && sum.dtype() != dtype) sum = convert(sum, dtype);
    return std::move(sum);
  }
};

class ReverseSweep {
 public:
  ReverseSweep(const Activity& activity, bool shares_twins)
      : activity_(activity), totals_(activity.slot_count()) {
    if (shares_twins) twins_ = first_twins(activity);
  }

  void add(const Node& node, const Tensor& cotangent) {
    Total* total = total_of(node);
    if (total == nullptr || !cotangent.has_value()) return;
    const AuxiliaryScope auxiliary(real_dtype(node.dtype) != float64 || node.weak);
    total->make_room(node, 1);
    total->sum = plus(total->sum, cotangent);
  }

  void run() {
    for (std::size_t slot = totals_.size(); slot-- > 0;) {
      Node* node = activity_.computed_node(slot);
      if (node == nullptr) continue;
      const Tensor t = totals_[slot].take(node->dtype);
      if (has_body(node->primitive.op)) visit_with_body(*node);
      if (!t.has_value()) continue;
      if (node->primitive.op == Op::result) {
        visit_result(*node, t);
        continue;
      }
      for (std::size_t input = 0; input < node->inputs.size(); ++input)
        visit_input(*node, input, t);
    }
  }

  /// Null for a node that gets no cotangent.
  Total* total_of(const Node& node) {
    const std::size_t slot = activity_.slot_of(node);
    if (slot == Activity::kNoSlot) return nullptr;
    return &totals_[twins_.empty() ? slot : twins_[slot]];
  }

 private:
  void visit_input(Node& node, std::size_t input, const Tensor& t) {
    const Node& operand = *node.inputs[input];
    Total* total = total_of(operand);
    if (total == nullptr) return;
    const AuxiliaryScope auxiliary(real_dtype(operand.dtype) != float64 ||
                                   node.primitive.is_auxiliary);
    if (bypasses_windows(node, input, t)) return;
    const bool gathers = node.primitive.op == Op::gather;
    total->make_room(operand, gathers ? element_count(node.inputs[1]->shape) : 1);
    total->sum = pull_back_input(node, input, t, total->sum);
  }

  bool bypasses_windows(Node& node, std::size_t input, const Tensor& t) {
    const Node& operand = *node.inputs[input];
    if (node.primitive.op != Op::contract || operand.primitive.op != Op::view) return false;
    Total& total = *total_of(*operand.inputs[0]);
    const Tensor sum = pull_back_through_windows(node, input, t, total.sum);
    if (!sum.has_value()) return false;
    total.sum = sum;
    total.make_room(operand, 1);
    return true;
  }

  void visit_result(const Node& node, const Tensor& t) {
    std::vector<Tensor>& results = results_[node.inputs[0]];
    const std::size_t at = position_among_results(node);
    results.resize(std::max(results.size(), at + 1));
    results[at] = plus(results[at], t);
  }

  void visit_with_body(Node& node) {
    const auto results = results_.extract(&node);
    if (results.empty()) return;
    std::vector<bool> wanted;
    for (const Node* input : node.inputs) wanted.push_back(total_of(*input) != nullptr);
    const Op op = node.primitive.op;
    const auto rule = op == Op::scan     ? pull_back_scan
                      : op == Op::custom ? pull_back_custom
                                         : pull_back_composite;
    const std::vector<Tensor> cotangents = rule(node, wanted, std::move(results.mapped()));
    for (std::size_t at = 0; at < cotangents.size(); ++at) add(*node.inputs[at], cotangents[at]);
  }

  const Activity& activity_;
  std::vector<Total> totals_;
  std::vector<std::size_t> twins_;
  /// For each node with a body, its results' cotangents.
  std::unordered_map<const Node*, std::vector<Tensor>> results_;
};

class ForwardSweep {
 public:
  explicit ForwardSweep(const Activity& activity)
      : activity_(activity), duals_(activity.slot_count()) {}

  void seed(const Tensor& input, const Tensor& tangent) {
    const std::size_t slot = activity_.slot_of(node_of(input));
    if (slot != Activity::kNoSlot) duals_[slot] = {input, tangent};
  }

  void run() {
    for (std::size_t slot = 0; slot < duals_.size(); ++slot) {
      if (Node* node = activity_.computed_node(slot)) duals_[slot] = visit(*node);
    }
  }

  Dual dual_of(Node& node) const {
    const std::size_t slot = activity_.slot_of(node);
    const bool is_known = slot != Activity::kNoSlot && duals_[slot].value.has_value();
    return is_known ? duals_[slot] : Dual{handle_to(node), {}};
  }

 private:
  Dual visit(Node& node) {
    const Op op = node.primitive.op;
    if (op == Op::result) {
      const auto results = results_.find(node.inputs[0]);
      if (results == results_.end()) return {};
      const Dual& result = results->second[position_among_results(node)];
      return {weak_if(node.weak, result.value), result.tangent};
    }
    std::vector<Tensor> values;
    std::vector<Tensor> tangents;
    bool is_replaced = false;
    for (Node* input : node.inputs) {
      const Dual dual = dual_of(*input);
      is_replaced = is_replaced || &node_of(dual.value) != input;
      values.push_back(dual.value);
      tangents.push_back(dual.tangent);
    }
    if (std::ranges::none_of(tangents, &Tensor::has_value)) return {};
    if (has_body(op)) {
      results_[&node] = op == Op::scan     ? push_forward_scan(node, values, tangents)
                        : op == Op::custom ? push_forward_custom(node, tangents)
                                           : push_forward_composite(node, values, tangents);
      return {};
    }
    const AuxiliaryScope auxiliary(node.primitive.is_auxiliary);
    const Tensor value = is_replaced
                             ? record(node.primitive, values, node.shape, node.dtype, node.weak)
                             : handle_to(node);
    return {value, push_forward_node(node_of(value), tangents)};
  }

  const Activity& activity_;
  /// One without a value stands for the node itself, with no tangent.
  std::vector<Dual> duals_;
  std::unordered_map<const Node*, std::vector<Dual>> results_;
};

}  // namespace

Tape::Tape(Sweeps sweeps)
    : outer_(innermost_tape), sweeps_(sweeps), start_(NodeTape::open(sweeps == Sweeps::both_ways)) {
  innermost_tape = this;
}

Tape::~Tape() {
  innermost_tape = outer_;
  NodeTape::close(sweeps_ == Sweeps::both_ways);
}

bool Tape::any_reaches(const Tensor& x) {
  const Node& node = node_of(x);
  if (!node.is_taped() || blocks_derivatives(node)) return false;
  for (const Tape* tape = innermost_tape; tape != nullptr; tape = tape->outer_) {
    if (Activity(*tape, {&x, 1}).slot_of(node) != Activity::kNoSlot) return true;
  }
  return false;
}

bool Tape::is_any_open() { return NodeTape::is_open(); }

Tensor Tape::watch(const Tensor& x, bool frozen) {
  const bool varies = !frozen && is_inexact(x.dtype());
  inputs_.push_back({varies ? alias(x) : x, varies});
  watched_end_ = NodeTape::size();
  return inputs_.back().tensor;
}

Tensor Tape::unwatch(const Tensor& x) const {
  const Node& node = node_of(x);
  const std::size_t position = NodeTape::position_of(node);
  return position >= start_ && position < watched_end_ ? handle_to(*node.inputs[0]) : x;
}

void Tape::require_floating(const char* operation) const {
  const auto is_fraction = [](const Input& input) { return is_inexact(input.tensor.dtype()); };
  if (std::ranges::any_of(inputs_, is_fraction)) return;
  if (inputs_.empty()) {
    fail(Error::Kind::type,
         "{}: the first argument holds no tensor, so there is nothing to differentiate; make that "
         "parameter a Tensor, or a tree of them",
         operation);
  }
  fail(Error::Kind::type,
       "{}: the argument holds {}, and no floating-point tensor; write 3.0 for 3, or convert it "
       "with astype",
       operation, inputs_[0].tensor.dtype());
}

std::vector<Tensor> Tape::pull_back(std::span<const Tensor> outputs,
                                    std::span<const Tensor> cotangents,
                                    std::span<const Tensor> sums) const {
  const Activity activity(*this, outputs);
  const StageScope stage(graph::Stage::backward);
  ReverseSweep sweep(activity, NodeTape::has_opened_since(start_));
  for (std::size_t at = 0; at < sums.size(); ++at) sweep.add(node_of(inputs_[at].tensor), sums[at]);
  for (std::size_t at = 0; at < outputs.size(); ++at)
    sweep.add(node_of(outputs[at]), cotangents[at]);
  sweep.run();
  std::vector<Tensor> result;
  result.reserve(inputs_.size());
  for (const Input& input : inputs_) {
    const Node& node = node_of(input.tensor);
    const Tensor* given = result.size() < sums.size() ? &sums[result.size()] : nullptr;
    if (Total* total = input.varies ? sweep.total_of(node) : nullptr) {
      result.push_back(
          total->take(given != nullptr && given->has_value() ? given->dtype() : node.dtype));
    } else {
      result.push_back(given == nullptr ? Tensor() : *given);
    }
  }
  return result;
}

std::vector<Tensor> Tape::push_forward(std::span<Tensor> outputs,
                                       std::span<const Tensor> tangents) const {
  const Activity activity(*this, outputs);
  ForwardSweep sweep(activity);
  for (std::size_t at = 0; at < inputs_.size(); ++at) sweep.seed(inputs_[at].tensor, tangents[at]);
  sweep.run();
  std::vector<Tensor> result;
  result.reserve(outputs.size());
  for (Tensor& output : outputs) {
    const Dual dual = sweep.dual_of(node_of(output));
    output = dual.value;
    result.push_back(dual.tangent);
  }
  return result;
}

}  // namespace jiffy::detail
