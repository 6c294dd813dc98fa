#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/leaf_call.hpp"
#include "jiffy/transform/tape.hpp"

namespace jiffy {

namespace detail {

/// One differentiated call of a function that has its own rule.
class CustomCall {
 public:
  static bool is_needed() { return Tape::is_any_open(); }

  /// `arguments` are those that the rule gives cotangents to.
  explicit CustomCall(std::vector<Tensor> arguments);
  /// What to give the forward function in their place.
  const std::vector<Tensor>& stand_ins() const { return stand_ins_; }

  /// The values, tied to the rule. `backward` takes the residuals and then the values' cotangents.
  std::vector<Tensor> finish(std::span<const Tensor> values, std::span<const Tensor> residuals,
                             const LeafFunction& backward) const;

 private:
  std::vector<Tensor> arguments_;
  /// Places on the tape.
  std::size_t start_;
  std::size_t stand_ins_end_;
  std::vector<Tensor> stand_ins_;
};

template <class Function, class Forward, class Backward, class = Signature<Function>>
class Customized;

template <class Function, class Forward, class Backward, class Returned, class... Parameters>
class Customized<Function, Forward, Backward, Returned(Parameters...)> {
  static_assert(!(is_state<Parameters> || ...),
                "a function with a custom rule cannot change state");
  using Result = std::remove_cvref_t<Returned>;
  using Copies = std::tuple<std::remove_cvref_t<Parameters>...>;
  using Residuals = std::remove_cvref_t<
      std::tuple_element_t<1, std::invoke_result_t<Forward&, Argument<Parameters>...>>>;
  using Cotangents = std::invoke_result_t<Backward&, const Residuals&, const Result&>;

 public:
  Customized(Function function, Forward forward, Backward backward)
      : function_(std::move(function)),
        forward_(std::move(forward)),
        backward_(std::move(backward)) {}

  Result operator()(Argument<Parameters>... arguments) const {
    if (!CustomCall::is_needed()) return function_(arguments...);
    Copies copies(arguments...);
    auto covered = covered_by_rule(copies);
    const CustomCall call(tree::leaves(covered));
    set_leaves(covered, call.stand_ins());
    const auto returned = std::apply(forward_, std::as_const(copies));
    const std::pair<Residuals, Result> given(std::get<1>(returned), std::get<0>(returned));

    const auto backward = [&](std::span<const Tensor> inputs) {
      const auto [residuals, cotangent] = with_leaves(given, inputs);
      const Cotangents cotangents = backward_(residuals, cotangent);
      check_same_structure("custom_vjp: the arguments and their cotangents", structure_of(covered),
                           structure_of(cotangents));
      return tree::leaves(cotangents);
    };
    return with_leaves(
        given.second, call.finish(tree::leaves(given.second), tree::leaves(given.first), backward));
  }

 private:
  static auto covered_by_rule(Copies& copies) {
    if constexpr (std::same_as<Cotangents, std::tuple_element_t<0, Copies>>) {
      return std::tie(std::get<0>(copies));
    } else {
      return [&]<std::size_t... At>(std::index_sequence<At...>) {
        static_assert(
            (std::same_as<std::tuple_element_t<At, Cotangents>, std::tuple_element_t<At, Copies>> &&
             ...),
            "backward returns the first argument's type, or a tuple of the first few");
        return std::tie(std::get<At>(copies)...);
      }(std::make_index_sequence<std::tuple_size_v<Cotangents>>());
    }
  }

  mutable Function function_;
  mutable Forward forward_;
  mutable Backward backward_;
};

}  // namespace detail

/// `function`, with a derivative of your own. Under any derivative, `forward` is called in its
/// place, and returns `{result, residuals}`. `backward(residuals, cotangent)` returns the first
/// argument's cotangent, or a tuple of the first few arguments'; a tensor without a value stands
/// for zero.
///
/// Forward mode transposes `backward`. Higher derivatives differentiate it, and use the rule again
/// for a residual that is the result itself. A derivative with respect to anything else that
/// `forward` uses is an error. `backward` gets each call's own cotangent, also where the
/// steps of a loop or the lanes of a `vmap` all make the same call.
template <class Function, class Forward, class Backward>
auto custom_vjp(Function function, Forward forward, Backward backward) {
  return detail::Customized<Function, Forward, Backward>(std::move(function), std::move(forward),
                                                         std::move(backward));
}

}  // namespace jiffy
