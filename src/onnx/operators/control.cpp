// `If`, `Loop` and `Scan`. ONNX lets shapes change from turn to turn, and lets a turn's number
// decide a slice, which a compiled loop does not. Such a loop is unrolled, if its condition can be
// read.

#include <algorithm>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/handle.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/scan.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

Values values_of(const Tensors& first, const Tensors& second = {}) {
  Values values(first.begin(), first.end());
  values.insert(values.end(), second.begin(), second.end());
  return values;
}

Values run_body(const Call& call, Values inputs, std::size_t output_count) {
  Values outputs = call.run("body", std::move(inputs));
  if (outputs.size() != output_count)
    reject("its body must give {} outputs, not {}", output_count, outputs.size());
  return outputs;
}

Tensor as_condition(const Value& value) { return reshape(astype(tensor_in(value), bool_), {}); }

Values chosen_branch(const Call& call) {
  const Tensor condition = as_condition(call.value(0));
  if (!detail::is_traced(condition))
    return call.run(condition.item<bool>() ? "then_branch" : "else_branch", {});
  return values_of(cond(
      condition, [&] { return tensors_in(call.run("then_branch", {})); },
      [&] { return tensors_in(call.run("else_branch", {})); }));
}

class LoopNode {
 public:
  explicit LoopNode(const Call& call)
      : call_(&call),
        limit_(call.has(0) ? astype(call.scalar(0), int64) : full({}, INT64_MAX)),
        goes_on_(call.has(1) ? as_condition(call.value(1)) : true),
        first_(call.values(2)) {
    if (call.output_count() < first_.size())
      reject("it carries {} values, but has {} outputs", first_.size(), call.output_count());
  }

  Values run() const {
    const bool can_start = !detail::is_traced(limit_) && !detail::is_traced(goes_on_);
    if (can_start && call_->has(0) && goes_on_.item<bool>()) {
      if (std::optional<Values> outputs = attempt(&LoopNode::counted)) return *std::move(outputs);
    }
    if (!can_start) return conditional();
    if (std::optional<Values> outputs = attempt(&LoopNode::conditional)) return *std::move(outputs);
    return unrolled();
  }

 private:
  struct Turn {
    Tensor goes_on;
    Values carried;
    Tensors stacked;
  };

  /// A fault in the body itself will come up again when the loop is unrolled.
  std::optional<Values> attempt(Values (LoopNode::*way)() const) const {
    try {
      return (this->*way)();
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  Turn take_turn(const Value& number, const Values& carried) const {
    Values inputs{number, Value(true, true)};
    inputs.insert(inputs.end(), carried.begin(), carried.end());
    const Values outputs = run_body(*call_, std::move(inputs), 1 + call_->output_count());
    const auto rest = outputs.begin() + 1 + std::ssize(carried);
    return {
        as_condition(outputs[0]), {outputs.begin() + 1, rest}, tensors_in({rest, outputs.end()})};
  }

  /// For a loop that only its limit ends.
  Values counted() const {
    using Carry = std::pair<Tensor, Tensors>;
    const auto step = [&](const Carry& carry, const Tensors& /*none*/) {
      const Turn turn = take_turn(carry.first, values_of(carry.second));
      if (!turn.goes_on.item<bool>()) reject("its body ends it");
      return std::pair(Carry(carry.first + 1, tensors_in(turn.carried)), turn.stacked);
    };
    const auto [last, stacked] =
        scan(step, Carry(zeros({}, int64), tensors_in(first_)), Tensors(),
             {.length = std::max<std::int64_t>(limit_.item<std::int64_t>(), 0)});
    return values_of(last.second, stacked);
  }

  Values conditional() const {
    using Carry = std::tuple<Tensor, Tensor, Tensors>;
    for (std::size_t at = first_.size(); at < call_->output_count(); ++at) {
      if (call_->wants(at)) fail_as_traced();
    }
    const auto goes_on = [&](const Carry& carry) {
      return (std::get<0>(carry) < limit_) & std::get<1>(carry);
    };
    const auto step = [&](const Carry& carry) {
      const Turn turn = take_turn(std::get<0>(carry), values_of(std::get<2>(carry)));
      return Carry(std::get<0>(carry) + 1, turn.goes_on, tensors_in(turn.carried));
    };
    return values_of(std::get<2>(
        while_loop(goes_on, step, Carry(zeros({}, int64), goes_on_, tensors_in(first_)))));
  }

  Values unrolled() const {
    Turn turn{goes_on_, first_, {}};
    std::vector<Tensors> stacks(call_->output_count() - first_.size());
    const auto limit = limit_.item<std::int64_t>();
    std::int64_t number = 0;
    for (; number < limit; ++number) {
      if (detail::is_traced(turn.goes_on)) fail_as_traced();
      if (!turn.goes_on.item<bool>()) break;
      turn = take_turn(Value(full({}, number), true), turn.carried);
      for (std::size_t at = 0; at < stacks.size(); ++at) stacks[at].push_back(turn.stacked[at]);
    }
    // With no turns, a trace of one gives the shapes of the empty stacks.
    if (number == 0 && !stacks.empty())
      turn.stacked = take_turn(Value(full({}, 0), true), first_).stacked;
    for (std::size_t at = 0; at < stacks.size(); ++at)
      turn.carried.emplace_back(number > 0 ? stack(stacks[at])
                                           : turn.stacked[at](newaxis)(slice(0, 0)));
    return turn.carried;
  }

  [[noreturn]] static void fail_as_traced() {
    throw Error(
        "its results' shapes depend on how many turns it takes, which is traced; call the "
        "model outside jit and vmap",
        Error::Kind::type);
  }

  const Call* call_;
  Tensor limit_;
  Tensor goes_on_;
  Values first_;
};

Values scanned(const Call& call) {
  const Tensors inputs = call.tensors();
  const std::int64_t carries = std::ssize(inputs) - call.count("num_scan_inputs");
  if (carries < 0 || std::cmp_less(call.output_count(), carries))
    reject("num_scan_inputs does not suit its inputs and outputs");
  const auto setting = [&](std::string_view name, std::size_t at) {
    const Integers list = call.integers(name);
    if (!list.empty() && at >= list.size()) reject("{} has only {} numbers", name, list.size());
    return list.empty() ? 0 : list[at];
  };
  Tensors slices(inputs.begin() + carries, inputs.end());
  for (std::size_t at = 0; at < slices.size(); ++at) {
    slices[at] = moveaxis(slices[at], setting("scan_input_axes", at), 0);
    if (setting("scan_input_directions", at) != 0) slices[at] = flip(slices[at], 0);
  }
  const auto step = [&](const Tensors& carried, const Tensors& sliced) {
    const Tensors outputs =
        tensors_in(run_body(call, values_of(carried, sliced), call.output_count()));
    return std::pair(Tensors(outputs.begin(), outputs.begin() + carries),
                     Tensors(outputs.begin() + carries, outputs.end()));
  };
  auto [last, stacked] = scan(step, Tensors(inputs.begin(), inputs.begin() + carries), slices);
  for (std::size_t at = 0; at < stacked.size(); ++at) {
    if (setting("scan_output_directions", at) != 0) stacked[at] = flip(stacked[at], 0);
    stacked[at] = moveaxis(stacked[at], 0, setting("scan_output_axes", at));
  }
  return values_of(last, stacked);
}

constexpr auto kControl = std::to_array<Operator>({
    {"If", "C", &chosen_branch, "else_branch then_branch"},
    {"Loop", "cch*", +[](const Call& call) { return LoopNode(call).run(); }, "body"},
    {"Scan", "H*", &scanned,
     "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions",
     Trait::none, 9},
});

}  // namespace

Operators control_operators() { return kControl; }

}  // namespace jiffy::onnx
