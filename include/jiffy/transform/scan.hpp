#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/tensor/tree.hpp"

namespace jiffy {

struct ScanOptions {
  /// The number of steps. Needed only when `xs` holds no tensor.
  std::optional<std::int64_t> length = {};
  /// Runs from the last position to the first. Outputs stay at their inputs' positions.
  bool reverse = false;
};

namespace detail {

/// Given one step's carries and then its slices, returns the next carries and then its outputs.
using ScanBody = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

/// `scan` over flat lists. Returns the last carries and then the stacked outputs.
std::vector<Tensor> scan_leaves(const ScanBody& body, std::span<const Tensor> carries,
                                std::span<const Tensor> xs, const ScanOptions& options);

}  // namespace detail

/// Runs `step` for each position along the first axis of the tensors in `xs`, as one compiled loop.
/// `step(carry, x)` returns `{next carry, y}`. The result is the pair of the last carry and every
/// `y`, stacked. All three are trees; `std::tuple<>` is the empty one. The carry keeps its
/// structure, shapes and dtypes; a plain number in it takes the dtype that a step gives it.
template <class Step, class Carry, class Xs>
auto scan(Step step, const Carry& initial, const Xs& xs, const ScanOptions& options = {}) {
  // A plain number stands for a tensor here, where a static carry could never change.
  using Tree = std::conditional_t<Element<Carry>, Tensor, Carry>;
  using Returned = std::invoke_result_t<Step&, Tree&&, Xs&&>;
  using Y = std::remove_cvref_t<std::tuple_element_t<1, Returned>>;
  const Tree& first = initial;
  std::optional<std::pair<Tree, Y>> last;

  const auto body = [&](std::span<const Tensor> inputs) {
    std::pair<Tree, Xs> arguments(first, xs);
    detail::set_leaves(arguments, inputs);
    auto [carry, y] = step(std::move(arguments.first), std::move(arguments.second));
    auto& returned = last.emplace(std::move(carry), std::move(y));
    detail::check_same_structure("scan: the carry before and after a step",
                                 detail::structure_of(first), detail::structure_of(returned.first));
    return detail::take_leaves(returned);
  };
  const std::vector<Tensor> results =
      detail::scan_leaves(body, tree::leaves(first), tree::leaves(xs), options);
  std::pair<Tree, Y> result = std::move(last).value();
  detail::set_leaves(result, results);
  return result;
}

}  // namespace jiffy
