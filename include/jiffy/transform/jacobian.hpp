#pragma once

#include <concepts>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/grad.hpp"

namespace jiffy {

namespace detail {

/// For each output, its derivative with respect to each of a tape's inputs.
std::vector<std::vector<Tensor>> jacobian_blocks(std::span<const Tensor> outputs, const Tape& tape);

template <class Function, class = Signature<Function>>
class Jacobian;

template <class Function, class Returned, class First, class... Rest>
class Jacobian<Function, Returned(First, Rest...)> {
  using Result = std::remove_cvref_t<Returned>;
  using Tree = std::remove_cvref_t<First>;

 public:
  explicit Jacobian(Function function) : function_(std::move(function)) {}

  auto operator()(Argument<First> first, Argument<Rest>... rest) const {
    Tape tape;
    const Result result = call_watched<First>("jacobian", tape, function_, first, rest...);
    std::vector<Tree> rows;
    for (const std::vector<Tensor>& blocks : jacobian_blocks(tree::leaves(result), tape)) {
      rows.push_back(with_leaves(first, blocks));
    }
    if constexpr (std::same_as<Result, Tensor>) {
      return Tree(std::move(rows.front()));
    } else if constexpr (std::same_as<Tree, Tensor>) {
      return with_leaves(result, rows);
    } else {
      return rows;
    }
  }

 private:
  mutable Function function_;
};

}  // namespace detail

/// A function with the same parameters, which returns the derivative of each element of the result
/// with respect to each of the first argument. A block has the result's axes and then the
/// argument's. If one of the two is a tree, so is the answer; if both are, it is a vector that
/// holds a tree like the argument for each leaf of the result.
///
/// It takes forward or reverse mode, whichever needs fewer sweeps, and batches them.
template <class Function>
auto jacobian(Function function) {
  return detail::Jacobian<Function>(std::move(function));
}

/// `jacobian(grad(function))`.
template <class Function>
auto hessian(Function function) {
  return jacobian(grad(std::move(function)));
}

}  // namespace jiffy
