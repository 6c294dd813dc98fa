#pragma once

#include <functional>
#include <type_traits>
#include <utility>

namespace jiffy::detail {

template <class Wrapper>
struct Unwrap;
template <class Signature>
struct Unwrap<std::function<Signature>> {
  using type = Signature;
};

template <class Function>
struct SignatureOf {
  static_assert(
      requires(Function function) { std::function{function}; },
      "a transform needs a function with one fixed signature: spell out the parameters' types "
      "instead of `auto`, and wrap an overloaded function in a lambda");
  using type = typename Unwrap<decltype(std::function{std::declval<Function>()})>::type;
};

/// `Result(Parameters...)` for a function, a lambda or a transformed function.
template <class Function>
using Signature = typename SignatureOf<Function>::type;

/// A parameter taken by non-const reference is state.
template <class Parameter>
inline constexpr bool is_state =
    std::is_lvalue_reference_v<Parameter> && !std::is_const_v<std::remove_reference_t<Parameter>>;

template <class Parameter>
inline constexpr bool is_const_reference =
    std::is_lvalue_reference_v<Parameter> && !is_state<Parameter>;

/// How a transformed function takes a parameter: as the function does, but without a copy.
template <class Parameter>
using Argument =
    std::conditional_t<is_state<Parameter>, Parameter, const std::remove_cvref_t<Parameter>&>;

}  // namespace jiffy::detail
