#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/tape.hpp"

namespace jiffy {

/// `x`, treated as a constant by every derivative.
Tensor stop_gradient(const Tensor& x);

namespace detail {

/// For each of a tape's inputs, the gradient of a scalar.
std::vector<Tensor> gradients_of(const Tensor& scalar, const Tape& tape);

enum class Returns : std::uint8_t { gradient, value_and_gradient, value_aux_and_gradient };

template <Returns What, class Function, class = Signature<Function>>
class Differentiated;

template <Returns What, class Function, class Result, class First, class... Rest>
class Differentiated<What, Function, Result(First, Rest...)> {
  using Tree = std::remove_cvref_t<First>;

 public:
  explicit Differentiated(Function function) : function_(std::move(function)) {}

  auto operator()(Argument<First> first, Argument<Rest>... rest) const {
    Tape tape;
    auto result = call_watched<First>("grad", tape, function_, first, rest...);
    Tree gradient = with_leaves(first, gradients_of(scalar_of(result), tape));
    if constexpr (What == Returns::gradient) {
      return gradient;
    } else {
      return std::pair(std::move(result), std::move(gradient));
    }
  }

 private:
  static const Tensor& scalar_of(const std::remove_cvref_t<Result>& result) {
    if constexpr (What == Returns::value_aux_and_gradient) {
      return std::get<0>(result);
    } else {
      static_assert(std::same_as<std::remove_cvref_t<Result>, Tensor>,
                    "a differentiated function returns one Tensor; see value_and_grad_aux");
      // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is never a temporary.
      return result;
    }
  }

  mutable Function function_;
};

}  // namespace detail

/// A function with the same parameters, which returns the gradient of `function`'s scalar result
/// with respect to its first argument: a tree of that argument's type. Leaves that are frozen, or
/// of integers or bools, get zeros, but at least one must be floating-point or complex. A complex
/// leaf's gradient has the derivatives in its two parts for its own parts.
template <class Function>
auto grad(Function function) {
  return detail::Differentiated<detail::Returns::gradient, Function>(std::move(function));
}

/// As `grad`, returning the pair `{value, gradient}`.
template <class Function>
auto value_and_grad(Function function) {
  return detail::Differentiated<detail::Returns::value_and_gradient, Function>(std::move(function));
}

/// As `grad`, for a function that returns `{value, aux}`. Returns `{{value, aux}, gradient}`.
template <class Function>
auto value_and_grad_aux(Function function) {
  return detail::Differentiated<detail::Returns::value_aux_and_gradient, Function>(
      std::move(function));
}

}  // namespace jiffy
