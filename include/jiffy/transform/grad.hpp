#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/signature.hpp"

namespace jiffy {

/// `x`, treated as a constant by every derivative.
Tensor stop_gradient(const Tensor& x);

namespace detail {

/// Records this thread's operations for as long as it lives, to differentiate them in reverse.
class Tape {
 public:
  Tape();
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  /// A stand-in for `x`, to differentiate with respect to.
  Tensor watch(const Tensor& x);
  /// The tensor that `x` stands in for, or else `x`.
  Tensor unwatch(const Tensor& x) const;

  /// For each watched tensor, its cotangent given the outputs'. It has no value where it is zero.
  std::vector<Tensor> pull_back(std::span<const Tensor> outputs,
                                std::span<const Tensor> cotangents) const;
  /// For each watched tensor, the gradient of a scalar.
  std::vector<Tensor> gradients(const Tensor& scalar) const;

 private:
  /// Places on the tape. The stand-ins come first.
  std::size_t start_;
  std::size_t watched_end_ = 0;
  std::vector<Tensor> watched_;
};

Tensor zero_gradient(const Tensor& leaf);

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
    Tree watched = first;
    tree::for_each_trainable(watched, [&](Tensor& leaf) { leaf = tape.watch(leaf); });
    std::remove_cvref_t<Result> result = function_(watched, rest...);

    const std::vector<Tensor> gradients = tape.gradients(scalar_of(result));
    Tree gradient = first;
    std::size_t next = 0;
    each_leaf(gradient, [&](Tensor& leaf, bool frozen) {
      leaf = !frozen && is_floating(leaf.dtype()) ? gradients[next++] : zero_gradient(leaf);
    });
    if constexpr (is_state<First>) {
      each_leaf(watched, [&](Tensor& leaf, bool /*frozen*/) { leaf = tape.unwatch(leaf); });
      write_back(first, watched);
    }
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

  static void write_back(Tree& state, const Tree& changed) {
    check_same_structure("grad: the state before and after the call", structure_of(state),
                         structure_of(changed));
    set_leaves(state, tree::leaves(changed));
  }

  mutable Function function_;
};

}  // namespace detail

/// A function with the same parameters, which returns the gradient of `function`'s scalar result
/// with respect to its first argument: a tree of that argument's type. Leaves that are frozen, or
/// not floating-point, get zeros.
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
