#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/leaf_call.hpp"

namespace jiffy {

/// The highest order of derivative that may be taken of what this thread records now. It is 0
/// outside any, and each `grad`, `jvp`, `vjp` or `jacobian` around the caller adds 1.
std::size_t derivative_order();

namespace detail {

/// One differentiated call. `rule` takes the arguments and then their tangents, and returns the
/// values and then theirs.
std::vector<Tensor> custom_jvp_leaves(const LeafFunction& rule, std::span<const Tensor> arguments);

template <class Function, class Rule, class = Signature<Function>, class = Signature<Rule>>
class WithForwardRule;

template <class Function, class Rule, class Returned, class... Parameters, class Pair,
          class... RuleParameters>
class WithForwardRule<Function, Rule, Returned(Parameters...), Pair(RuleParameters...)> {
  static constexpr std::size_t kTangents = sizeof...(RuleParameters) - sizeof...(Parameters);
  static_assert(!(is_state<Parameters> || ...),
                "a function with a custom rule cannot change state");
  static_assert(kTangents >= 1 && kTangents <= sizeof...(Parameters),
                "the rule takes the function's arguments, and then the first few's tangents");
  using Result = std::remove_cvref_t<Returned>;

 public:
  WithForwardRule(Function function, Rule rule)
      : function_(std::move(function)), rule_(std::move(rule)) {}

  Result operator()(Argument<Parameters>... arguments) const {
    if (derivative_order() == 0) return function_(arguments...);
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
      std::tuple<std::remove_cvref_t<Parameters>...> copies(arguments...);
      auto tangents = std::make_tuple(std::get<At>(copies)...);
      auto varying = std::tie(std::get<At>(copies)..., tangents);
      std::optional<Result> result;
      const auto rule = [&](std::span<const Tensor> given) {
        set_leaves(varying, given);
        const auto pair = std::apply(rule_, std::tuple_cat(copies, tangents));
        const std::pair<Result, Result> both(std::get<0>(pair), std::get<1>(pair));
        check_same_structure("custom_jvp: the result and its tangent", structure_of(both.first),
                             structure_of(both.second));
        result = both.first;
        return tree::leaves(both);
      };
      const std::vector<Tensor> values = custom_jvp_leaves(rule, tree::leaves(tangents));
      return with_leaves(result.value(), values);
    }(std::make_index_sequence<kTangents>());
  }

 private:
  mutable Function function_;
  mutable Rule rule_;
};

}  // namespace detail

/// `function`, with a derivative of your own. Under any derivative, `rule` is called in its place.
/// It takes the same arguments, and then tangents for the first few. It returns `{result,
/// tangent}`, in which a tensor without a value stands for zero.
///
/// The tangent must be linear in those given, and reverse mode transposes it. Higher derivatives
/// differentiate the rule, which may call the customised function itself. A derivative with respect
/// to anything else that the result uses is an error.
template <class Function, class Rule>
auto custom_jvp(Function function, Rule rule) {
  return detail::WithForwardRule<Function, Rule>(std::move(function), std::move(rule));
}

}  // namespace jiffy
