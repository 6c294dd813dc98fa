#pragma once

#include <concepts>
#include <functional>
#include <span>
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

}  // namespace detail

/// `if_true(operands...)` or `if_false(operands...)`, by a bool scalar. Only that one runs, so the
/// other can neither fail nor put a NaN in a gradient. They return trees of one type and shape.
template <class IfTrue, class IfFalse, class... Operands>
auto cond(const Tensor& predicate, IfTrue if_true, IfFalse if_false, const Operands&... operands) {
  using Result = detail::AsTree<std::invoke_result_t<IfTrue&, const Operands&...>>;
  detail::ResultTree<Result> first;
  detail::ResultTree<Result> second;
  const auto trace_first = [&](std::span<const Tensor> /*inputs*/) {
    return first.take(if_true(operands...));
  };
  const auto trace_second = [&](std::span<const Tensor> /*inputs*/) {
    std::vector<Tensor> leaves = second.take(if_false(operands...));
    detail::check_same_structure("cond: the branches' results", first.structure(),
                                 second.structure());
    return leaves;
  };
  const std::vector<Tensor> results = detail::cond_leaves(predicate, trace_first, trace_second);
  return first.filled(results);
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
