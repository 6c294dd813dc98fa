#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/tape.hpp"

namespace jiffy {

namespace detail {

/// A tape's reverse sweep, traced so that it outlives the tape.
class TracedSweep {
 public:
  TracedSweep(const Tape& tape, std::span<const Tensor> outputs);

  /// Each input's cotangent, given the outputs'. All have values.
  std::vector<Tensor> operator()(std::span<const Tensor> cotangents) const;

 private:
  struct Steps;

  std::shared_ptr<const Steps> steps_;
  /// Tells `jit` one sweep from another.
  std::uint64_t hash_ = 0;
  std::vector<Tensor> residuals_;

 public:
  JIFFY_FIELDS(hash_, residuals_);
};

}  // namespace detail

/// What `vjp` returns: a linear function from a cotangent of the result to one of the first
/// argument. It may be called many times. It is also a tree, of the values that it needs.
template <class Tree, class Result>
class Pullback {
 public:
  Pullback(const detail::Tape& tape, Tree argument, const Result& result)
      : sweep_(tape, tree::leaves(result)),
        result_structure_(detail::structure_of(result)),
        skeleton_(std::move(argument)) {
    detail::take_leaves(skeleton_);
    argument_structure_ = detail::structure_of(skeleton_);
  }

  Tree operator()(const Result& cotangent) const {
    detail::check_same_structure("vjp: the result and its cotangent", result_structure_,
                                 detail::structure_of(cotangent));
    return detail::with_leaves(skeleton_, sweep_(tree::leaves(cotangent)));
  }

 private:
  detail::TracedSweep sweep_;
  std::string result_structure_;
  std::string argument_structure_;
  /// The argument, without its tensors.
  Tree skeleton_;

 public:
  JIFFY_FIELDS(sweep_, result_structure_, argument_structure_);
};

namespace detail {

template <class Function, class = Signature<Function>>
class PulledBack;

template <class Function, class Returned, class First, class... Rest>
class PulledBack<Function, Returned(First, Rest...)> {
  using Result = std::remove_cvref_t<Returned>;

 public:
  using Tree = std::remove_cvref_t<First>;

  explicit PulledBack(Function function) : function_(std::move(function)) {}

  std::pair<Result, Pullback<Tree, Result>> operator()(Argument<First> first,
                                                       Argument<Rest>... rest) const {
    Tape tape;
    const Result result = call_watched<First>("vjp", tape, function_, first, rest...);
    return {result, {tape, first, result}};
  }

 private:
  mutable Function function_;
};

}  // namespace detail

/// A function with the same parameters, which returns `{result, pullback}`. The result may be any
/// tree. This is reverse mode, of which `grad` is the case of a scalar and a cotangent of 1.
template <class Function>
auto vjp(Function function) {
  return detail::PulledBack<Function>(std::move(function));
}

/// `vjp(function)(x)`.
template <class Function>
auto vjp(Function function, const typename detail::PulledBack<Function>::Tree& x) {
  return vjp(std::move(function))(x);
}

}  // namespace jiffy
