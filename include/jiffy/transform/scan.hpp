#pragma once

#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/leaf_call.hpp"

namespace jiffy {

/// Runs `step` for each position along the first axis of the tensors in `xs`, as one compiled loop.
/// `step(carry, x)` returns `{next carry, y}`. The result is the pair of the last carry and every
/// `y`, stacked. All three are trees; `std::tuple<>` is the empty one. The carry keeps its
/// structure, shapes and dtypes; a plain number in it takes the dtype that a step gives it.
template <class Step, class Carry, class Xs>
auto scan(Step step, const Carry& initial, const Xs& xs, const ScanOptions& options = {}) {
  using Tree = detail::AsTree<Carry>;
  using X = detail::AsTree<Xs>;
  using Returned = std::invoke_result_t<Step&, Tree&&, X&&>;
  using Y = std::remove_cvref_t<std::tuple_element_t<1, Returned>>;
  const Tree& first = initial;
  const X& sliced = xs;
  std::optional<std::pair<Tree, Y>> last;

  const auto body = [&](std::span<const Tensor> inputs) {
    std::pair<Tree, X> arguments(first, sliced);
    detail::set_leaves(arguments, inputs);
    auto [carry, y] = step(std::move(arguments.first), std::move(arguments.second));
    auto& returned = last.emplace(std::move(carry), std::move(y));
    detail::check_same_structure("scan: the carry before and after a step",
                                 detail::structure_of(first), detail::structure_of(returned.first));
    return detail::take_leaves(returned);
  };
  const std::vector<Tensor> results =
      detail::scan_leaves(body, tree::leaves(first), tree::leaves(sliced), options);
  std::pair<Tree, Y> result = std::move(last).value();
  detail::set_leaves(result, results);
  return result;
}

}  // namespace jiffy
