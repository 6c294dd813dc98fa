#pragma once

#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/tape.hpp"

namespace jiffy {

namespace detail {

/// `Tape::push_forward` for a user's tangents, which it checks. Every tangent it gives has a value.
std::vector<Tensor> tangents_of(std::span<Tensor> outputs, const Tape& tape,
                                std::span<const Tensor> given);

template <class Function, class = Signature<Function>>
class PushedForward;

template <class Function, class Returned, class First, class... Rest>
class PushedForward<Function, Returned(First, Rest...)> {
  using Result = std::remove_cvref_t<Returned>;

 public:
  using Tree = std::remove_cvref_t<First>;

  PushedForward(Function function, Tree tangent)
      : function_(std::move(function)), tangent_(std::move(tangent)) {}

  std::pair<Result, Result> operator()(Argument<First> first, Argument<Rest>... rest) const {
    check_same_structure("jvp: the argument and its tangent", structure_of(first),
                         structure_of(tangent_));
    Tape tape(Tape::Sweeps::forward_only);
    Result result = call_watched<First>("jvp", tape, function_, first, rest...);
    std::vector<Tensor> values = take_leaves(result);
    const std::vector<Tensor> tangents = tangents_of(values, tape, tree::leaves(tangent_));
    return {with_leaves(result, values), with_leaves(result, tangents)};
  }

 private:
  mutable Function function_;
  Tree tangent_;
};

}  // namespace detail

/// A function with the same parameters, which returns `{result, derivative}`: how fast the result,
/// a tree, changes as the first argument moves along `tangent`. This is forward mode.
template <class Function>
auto jvp(Function function, const typename detail::PushedForward<Function>::Tree& tangent) {
  return detail::PushedForward<Function>(std::move(function), tangent);
}

/// `jvp(function, tangent)(x)`.
template <class Function>
auto jvp(Function function, const typename detail::PushedForward<Function>::Tree& x,
         const typename detail::PushedForward<Function>::Tree& tangent) {
  return jvp(std::move(function), tangent)(x);
}

}  // namespace jiffy
