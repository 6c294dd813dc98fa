#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/leaf_call.hpp"

// Each body is traced, and runs inside the program. It may use the values around it, but not change
// them. A loop's carry is a tree that keeps its structure, shapes and dtypes; a plain number in it
// takes the dtype that a step gives it.

namespace jiffy {

namespace detail {

/// The branches take no inputs.
std::vector<Tensor> cond_leaves(const Tensor& predicate, const LeafFunction& if_true,
                                const LeafFunction& if_false);
std::vector<Tensor> switch_leaves(const Tensor& index, const std::vector<LeafFunction>& branches);
std::vector<Tensor> while_leaves(const std::function<Tensor(std::span<const Tensor>)>& condition,
                                 const LeafFunction& body, std::span<const Tensor> carries);
/// `body` takes the index, and then the carries.
std::vector<Tensor> fori_leaves(const Tensor& lower, const Tensor& upper, const LeafFunction& body,
                                std::span<const Tensor> carries);

/// The leaves of a loop's next carry.
template <class Tree>
std::vector<Tensor> next_carry(const char* what, const Tree& first, const Tree& next) {
  check_same_structure(what, structure_of(first), structure_of(next));
  return tree::leaves(next);
}

template <class Signature, std::size_t At>
inline constexpr bool has_state_at = false;
template <class Returned, class... Parameters, std::size_t At>
  requires(At < sizeof...(Parameters))
inline constexpr bool has_state_at<Returned(Parameters...), At> =
    is_state<std::tuple_element_t<At, std::tuple<Parameters...>>>;

/// A function with `auto` parameters takes none as state.
template <class Function, std::size_t At>
constexpr bool takes_state_at() {
  if constexpr (requires(Function function) { std::function{function}; }) {
    return has_state_at<Signature<Function>, At>;
  }
  return false;
}

/// Branches of one type in a range, or of any types in a tuple.
template <class Branches>
struct BranchList {
  using First = std::remove_reference_t<std::ranges::range_reference_t<Branches>>;
  template <std::size_t At>
  static constexpr bool takes_state = takes_state_at<std::remove_const_t<First>, At>();

  static void visit(Branches& branches, const auto& visitor) {
    for (auto& branch : branches) visitor(branch);
  }
};

template <class... Functions>
struct BranchList<std::tuple<Functions...>> {
  using First = std::tuple_element_t<0, std::tuple<Functions...>>;
  template <std::size_t At>
  static constexpr bool takes_state = (takes_state_at<std::decay_t<Functions>, At>() || ...);

  static void visit(std::tuple<Functions...>& branches, const auto& visitor) {
    std::apply([&](auto&... branch) { (visitor(branch), ...); }, branches);
  }
};

/// `choose` runs one of the branches, as functions of no leaves. The operands that are not const
/// are state. `what` names the results in an error.
template <class Choose, class Branches, class... Operands>
auto branch_with_state(const char* operation, const char* what, const Choose& choose,
                       Branches& branches, Operands&... operands) {
  using Returned = std::invoke_result_t<typename BranchList<Branches>::First&, Operands&...>;
  using Result = std::conditional_t<std::is_void_v<Returned>, std::tuple<>, AsTree<Returned>>;
  const auto trace = [&](auto& branch, ResultTree<Result>& result) {
    if constexpr ((std::is_const_v<Operands> && ...) && !std::is_void_v<Returned>) {
      return result.take(branch(operands...));
    } else {
      ArgumentCopies<Operands&...> copies(operation, operands...);
      const std::vector<Tensor> returned = result.take(copies.call(branch));
      std::vector<Tensor> outputs = copies.next_state();
      outputs.insert(outputs.end(), returned.begin(), returned.end());
      return outputs;
    }
  };
  std::optional<ResultTree<Result>> first;
  std::vector<LeafFunction> functions;
  BranchList<Branches>::visit(branches, [&](auto& branch) {
    functions.emplace_back([&](std::span<const Tensor> /*none*/) {
      if (!first) return trace(branch, first.emplace());
      ResultTree<Result> own;
      std::vector<Tensor> leaves = trace(branch, own);
      check_same_structure(what, first->structure(), own.structure());
      return leaves;
    });
  });
  const std::vector<Tensor> outputs = choose(functions);
  const std::vector<Tensor*> state = state_leaves(operands...);
  assign_state(operation, state, outputs);
  if constexpr (!std::is_void_v<Returned>)
    return first.value().filled(std::span(outputs).subspan(state.size()));
}

/// The same, where the state is what any branch takes by non-const reference.
template <class Choose, class Branches, class... Operands>
auto branch_on(const char* operation, const char* what, const Choose& choose, Branches branches,
               Operands&... operands) {
  return [&]<std::size_t... At>(std::index_sequence<At...>) {
    return branch_with_state(
        operation, what, choose, branches,
        static_cast<std::conditional_t<BranchList<Branches>::template takes_state<At>, Operands,
                                       const Operands>&>(operands)...);
  }(std::index_sequence_for<Operands...>());
}

}  // namespace detail

/// `if_true(operands...)` or `if_false(operands...)`, by a bool scalar. Only that one runs, so the
/// other can neither fail nor put a NaN in a gradient. They return trees of one type and shape, or
/// nothing. An operand that either takes by non-const reference is state, and is written back.
template <class IfTrue, class IfFalse, class... Operands>
auto cond(const Tensor& predicate, IfTrue if_true, IfFalse if_false, Operands&&... operands) {
  const auto choose = [&](const std::vector<detail::LeafFunction>& both) {
    return detail::cond_leaves(predicate, both[0], both[1]);
  };
  return detail::branch_on("cond", "cond: the branches' results", choose,
                           std::tie(if_true, if_false), operands...);
}

/// `branches[index](operands...)`, by an integer scalar, which is clamped to the branches. They are
/// a `std::tuple` of functions, or a range of them. The rest is as for `cond`.
template <class Branches, class... Operands>
// NOLINTNEXTLINE(readability-identifier-naming): a keyword takes an underscore.
auto switch_(const Tensor& index, Branches branches, Operands&&... operands) {
  const auto choose = [&](const std::vector<detail::LeafFunction>& all) {
    return detail::switch_leaves(index, all);
  };
  return detail::branch_on("switch", "switch: the branches' results", choose, std::move(branches),
                           operands...);
}

/// Repeats `carry = body(carry)` while `condition(carry)`, a bool scalar, holds. Reverse mode takes
/// any number of steps in fixed memory: it keeps the carries of some, and runs the others again.
template <class Condition, class Body, class Carry>
auto while_loop(Condition condition, Body body, const Carry& initial) {
  using Tree = detail::AsTree<Carry>;
  const Tree& first = initial;
  const auto proceeds = [&](std::span<const Tensor> carries) -> Tensor {
    return condition(detail::with_leaves(first, carries));
  };
  const auto step = [&](std::span<const Tensor> carries) {
    return detail::next_carry<Tree>("while_loop: the carry before and after a step", first,
                                    body(detail::with_leaves(first, carries)));
  };
  return detail::with_leaves(first, detail::while_leaves(proceeds, step, tree::leaves(first)));
}

/// Repeats `carry = body(i, carry)` for `i` from `lower` up to, and without, `upper`. `i` is a
/// plain integer. With a bound that is traced, it is a `while_loop`.
template <class Body, class Carry>
auto fori_loop(const Tensor& lower, const Tensor& upper, Body body, const Carry& initial) {
  using Tree = detail::AsTree<Carry>;
  const Tree& first = initial;
  const auto step = [&](std::span<const Tensor> inputs) {
    return detail::next_carry<Tree>("fori_loop: the carry before and after a step", first,
                                    body(inputs[0], detail::with_leaves(first, inputs.subspan(1))));
  };
  return detail::with_leaves(first, detail::fori_leaves(lower, upper, step, tree::leaves(first)));
}

}  // namespace jiffy
