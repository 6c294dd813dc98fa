// All of these are scans, so they need no rules of their own. A `while_loop` is one that its guard
// ends. A branch is one guarded step, which replaces its carries or leaves them. A checkpoint is
// one step without a guard: a scan's gradient runs the step again.

#include "jiffy/transform/control_flow.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/transform/checkpoint.hpp"
#include "ops/elementwise/exact_integers.hpp"
#include "ops/indexing/lookup.hpp"
#include "tensor/loop.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

using Predicate = std::function<Tensor(std::span<const Tensor>)>;

Tensor checked_guard(const char* what, const Tensor& x) {
  if (x.dtype() != bool_ || x.ndim() != 0) {
    fail(Error::Kind::type,
         "{} must be a bool scalar, not {}{}; compare it with something, or use any or all", what,
         x.dtype(), x.shape());
  }
  return x;
}

/// A body without parameters, which is traced before the loop that holds it can be made.
struct SealedBody {
  explicit SealedBody(const LeafFunction& body) {
    Trace trace(Trace::Kind::sealed_body);
    for (const Tensor& output : body({})) outputs.push_back(output);
    recording = trace.finish(outputs);
  }

  std::vector<Tensor> replayed() const {
    std::vector<Tensor> results = replay(recording.graph, recording.captured);
    for (std::size_t at = 0; at < results.size(); ++at)
      results[at] = weak_if(node_of(outputs[at]).weak, results[at]);
    return results;
  }

  /// Only their shapes and types still mean anything, unless they were captured.
  std::vector<Tensor> outputs;
  Recording recording;
};

using Branches = std::span<const SealedBody>;

/// The type of one of the branches' outputs.
Type common_type(const char* operation, Branches branches, std::size_t at) {
  const Tensor* settled = &branches[0].outputs[at];
  Type type = type_of(*settled);
  for (const SealedBody& branch : branches.subspan(1)) {
    const Tensor& a = *settled;
    const Tensor& b = branch.outputs[at];
    type = promote(operation, type, type_of(b));
    const auto keeps = [&](const Tensor& x) { return node_of(x).weak || x.dtype() == type.dtype; };
    if (a.shape() != b.shape() || !keeps(a) || !keeps(b)) {
      fail(Error::Kind::type, "{}: one branch gives {}{} where another gives {}{}; they must agree",
           operation, a.dtype(), a.shape(), b.dtype(), b.shape());
    }
    if (!node_of(b).weak) settled = &b;
  }
  return type;
}

/// Some of the branch's outputs if the guard holds, and `otherwise` if not.
std::vector<Tensor> run_if(const char* operation, const Tensor& guard, const SealedBody& branch,
                           std::span<const std::size_t> places, std::span<const Tensor> otherwise) {
  const auto step = [&](std::span<const Tensor> carries) {
    std::vector<Tensor> next{carries[0]};
    const std::vector<Tensor> outputs = branch.replayed();
    for (const std::size_t at : places)
      next.push_back(cast(operation, outputs[at], carries[next.size()].dtype()));
    return next;
  };
  const std::vector<Tensor> results =
      record_loop(operation, {.length = 1, .guarded = true}, step, joined({&guard, 1}, otherwise));
  return {results.begin() + 1, results.end()};
}

/// The outputs of the one function whose guard holds.
std::vector<Tensor> run_one_of(const char* operation, std::span<const Tensor> guards,
                               std::span<const LeafFunction> functions) {
  const std::vector<SealedBody> branches(functions.begin(), functions.end());
  std::vector<Tensor> results = branches[0].outputs;
  std::vector<std::size_t> places;
  std::vector<Tensor> chosen;
  for (std::size_t at = 0; at < results.size(); ++at) {
    // What all branches pass on, such as state that none changes, is not chosen.
    const Node& first = node_of(results[at]);
    const auto passes_on = [&](const SealedBody& x) { return &node_of(x.outputs[at]) == &first; };
    if (!Trace::is_leaked(first) && std::ranges::all_of(branches, passes_on)) continue;
    places.push_back(at);
    chosen.push_back(make_literal(0, first.shape, common_type(operation, branches, at).dtype));
  }
  for (std::size_t at = 0; at < branches.size(); ++at)
    chosen = run_if(operation, guards[at], branches[at], places, chosen);
  for (std::size_t next = 0; const std::size_t at : places)
    results[at] = weak_if(common_type(operation, branches, at).weak, chosen[next++]);
  return results;
}

/// The carries, once each plain number has taken the dtype that a step would give it. The first
/// test of a condition must see the same dtypes as the others.
std::vector<Tensor> settled(const char* operation, const LeafFunction& body,
                            std::span<const Tensor> carries) {
  std::vector<Tensor> result(carries.begin(), carries.end());
  if (std::ranges::none_of(carries, [](const Tensor& x) { return node_of(x).weak; })) return result;
  const std::vector<Tensor> after = record_loop(operation, {.length = 0}, body, carries);
  for (std::size_t at = 0; at < result.size(); ++at) {
    result[at] = cast(operation, result[at], type_of(after[at]));
  }
  return result;
}

std::vector<Tensor> repeat_while(const char* operation, const Predicate& condition,
                                 const LeafFunction& body, std::span<const Tensor> initial) {
  const std::string carry = text("{}: the carry", operation);
  const auto with_guard = [&](std::span<const Tensor> carries) {
    const Tensor guard = checked_guard("while_loop: the condition", condition(carries));
    return joined({&guard, 1}, carries);
  };
  const auto step = [&](std::span<const Tensor> given) {
    std::vector<Tensor> next = body(given.subspan(1));
    for (std::size_t at = 0; at < next.size(); ++at)
      next[at] = conform(carry.c_str(), next[at], given[at + 1]);
    return with_guard(next);
  };
  const std::vector<Tensor> results =
      record_loop(operation, {.length = graph::Scan::kUnbounded, .guarded = true}, step,
                  with_guard(settled(operation, body, initial)));
  return {results.begin() + 1, results.end()};
}

}  // namespace

std::vector<Tensor> cond_leaves(const Tensor& predicate, const LeafFunction& if_true,
                                const LeafFunction& if_false) {
  checked_guard("cond: the predicate", predicate);
  return run_one_of("cond", std::array{predicate, ~predicate}, std::array{if_true, if_false});
}

std::vector<Tensor> switch_leaves(const Tensor& index, const std::vector<LeafFunction>& branches) {
  if (index.ndim() != 0 || !is_integer(index.dtype())) {
    fail(Error::Kind::type,
         "switch: the index must be an integer scalar, not {}{}; use cond for a bool, or vmap for "
         "many",
         index.dtype(), index.shape());
  }
  if (branches.empty()) fail("switch: there must be at least one branch");
  const Tensor chosen = minimum(maximum(as_indices("switch", index), 0), std::ssize(branches) - 1);
  std::vector<Tensor> guards;
  while (guards.size() < branches.size()) guards.push_back(chosen == std::ssize(guards));
  return run_one_of("switch", guards, branches);
}

std::vector<Tensor> while_leaves(const Predicate& condition, const LeafFunction& body,
                                 std::span<const Tensor> carries) {
  return repeat_while("while_loop", condition, body, carries);
}

std::vector<Tensor> fori_leaves(const Tensor& lower, const Tensor& upper, const LeafFunction& body,
                                std::span<const Tensor> carries) {
  for (const Tensor& bound : {lower, upper}) {
    if (bound.ndim() == 0 && is_integer(bound.dtype()) && bound.dtype() != uint64) continue;
    fail(Error::Kind::type, "fori_loop: a bound must be a scalar that fits int64, not {}{}",
         bound.dtype(), bound.shape());
  }
  const auto as_plain = [](const Tensor& x) {
    return node_of(x).weak ? x : weak_if(true, convert(x, int64));
  };
  const auto step = [&](std::span<const Tensor> given) {
    assume_between(given[0], lower, upper);
    // It stays within the bounds, so it is spared a plain integer's check for overflow.
    const Tensor next = map(graph::Fn::add, {given[0], Tensor(1)}, int64, true);
    return joined({&next, 1}, body(given));
  };
  const Tensor first = as_plain(lower);
  const std::vector<Tensor> initial = joined({&first, 1}, carries);
  std::vector<Tensor> results;
  if (node_of(lower).trace == 0 && node_of(upper).trace == 0) {
    const auto from = lower.item<std::int64_t>();
    const auto to = std::max(from, upper.item<std::int64_t>());
    const auto length = std::min<Bits>(to_bits(to) - to_bits(from), graph::Scan::kUnbounded - 1);
    results =
        record_loop("fori_loop", {.length = static_cast<std::int64_t>(length)}, step, initial);
  } else {
    const Tensor end = as_plain(upper);
    const auto proceeds = [&](std::span<const Tensor> given) { return given[0] < end; };
    results = repeat_while("fori_loop", proceeds, step, initial);
  }
  return {results.begin() + 1, results.end()};
}

std::vector<Tensor> checkpoint_leaves(const LeafFunction& body, std::span<const Tensor> inputs) {
  const SealedBody sealed([&](std::span<const Tensor> /*none*/) { return body(inputs); });
  const auto step = [&](std::span<const Tensor> /*none*/) {
    std::vector<Tensor> outputs = sealed.replayed();
    for (Tensor& output : outputs) output = typed(output);
    return outputs;
  };
  // With no gradient to come, it need not keep the compiler from fusing across it.
  const bool is_wall = NodeTape::may_reverse();
  std::vector<Tensor> results =
      is_wall ? record_loop("checkpoint", {.length = 1}, step, {}) : step({});
  for (std::size_t at = 0; at < results.size(); ++at) {
    const Tensor& traced = sealed.outputs[at];
    const Node& node = node_of(traced);
    const bool is_from_outside = !Trace::is_leaked(node);
    results[at] =
        is_from_outside ? traced : weak_if(node.weak, detail::reshape(results[at], node.shape));
  }
  return results;
}

}  // namespace jiffy::detail
