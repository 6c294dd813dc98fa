#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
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

/// The operands that are not const are state.
template <class IfTrue, class IfFalse, class... Operands>
auto cond_with_state(const Tensor& predicate, IfTrue& if_true, IfFalse& if_false,
                     Operands&... operands) {
  using Returned = std::invoke_result_t<IfTrue&, Operands&...>;
  using Result = std::conditional_t<std::is_void_v<Returned>, std::tuple<>, AsTree<Returned>>;
  const auto trace = [&](auto& branch, ResultTree<Result>& result) {
    if constexpr ((std::is_const_v<Operands> && ...) && !std::is_void_v<Returned>) {
      return result.take(branch(operands...));
    } else {
      ArgumentCopies<Operands&...> copies("cond", operands...);
      const std::vector<Tensor> returned = result.take(copies.call(branch));
      std::vector<Tensor> outputs = copies.next_state();
      outputs.insert(outputs.end(), returned.begin(), returned.end());
      return outputs;
    }
  };
  ResultTree<Result> first;
  ResultTree<Result> second;
  const auto trace_first = [&](std::span<const Tensor>) { return trace(if_true, first); };
  const auto trace_second = [&](std::span<const Tensor>) {
    std::vector<Tensor> leaves = trace(if_false, second);
    check_same_structure("cond: the branches' results", first.structure(), second.structure());
    return leaves;
  };
  const std::vector<Tensor> outputs = cond_leaves(predicate, trace_first, trace_second);
  const std::vector<Tensor*> state = state_leaves(operands...);
  assign_state("cond", state, outputs);
  if constexpr (!std::is_void_v<Returned>)
    return first.filled(std::span(outputs).subspan(state.size()));
}

}  // namespace detail

/// `if_true(operands...)` or `if_false(operands...)`, by a bool scalar. Only that one runs, so the
/// other can neither fail nor put a NaN in a gradient. They return trees of one type and shape, or
/// nothing. An operand that either takes by non-const reference is state, and is written back.
template <class IfTrue, class IfFalse, class... Operands>
auto cond(const Tensor& predicate, IfTrue if_true, IfFalse if_false, Operands&&... operands) {
  return [&]<std::size_t... At>(std::index_sequence<At...>) {
    return detail::cond_with_state(
        predicate, if_true, if_false,
        static_cast<std::conditional_t<
            detail::takes_state_at<IfTrue, At>() || detail::takes_state_at<IfFalse, At>(),
            std::remove_reference_t<Operands>, const std::remove_reference_t<Operands>>&>(
            operands)...);
  }(std::index_sequence_for<Operands...>());
}

/// Repeats `carry = body(carry)` while `condition(carry)`, a bool scalar, holds. It has derivatives
/// in forward mode only, since nothing bounds the history that reverse mode would need.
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
