#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "tensor/node.hpp"

// This folder holds faults that users have met in other tensor libraries and compilers. Each test
// runs on every back end, and in each of three ways.

namespace jiffy::test {

inline constexpr std::array kFloats = {float16, bfloat16, float32, float64};

enum class Way : std::uint8_t { unfused, lazy, jitted };

/// Runs each primitive behind these tensors as a program of its own.
inline void eval_unfused(const std::vector<Tensor>& tensors) {
  std::vector<Tensor> pending;
  std::unordered_set<const detail::Node*> seen;
  const auto note = [&](detail::Node& node) {
    if (!node.is_ready() && seen.insert(&node).second) pending.push_back(detail::handle_to(node));
  };
  for (const Tensor& tensor : tensors) note(detail::node_of(tensor));
  for (std::size_t visited = 0; visited < pending.size();) {
    for (detail::Node* input : detail::node_of(pending[visited++]).inputs) note(*input);
  }
  std::ranges::sort(pending, {}, [](const Tensor& x) { return detail::node_of(x).sequence; });
  for (const Tensor& tensor : pending) eval(tensor);
}

class EachWay : public testing::TestWithParam<std::tuple<std::string, Way>> {
 public:
  static std::string name_of(const testing::TestParamInfo<ParamType>& instance) {
    constexpr std::array kNames = {"_unfused", "_lazy", "_jitted"};
    const auto& [backend, chosen] = instance.param;
    return backend + kNames.at(static_cast<std::size_t>(chosen));
  }

 protected:
  static Way way() { return std::get<Way>(GetParam()); }

  /// The same function, run in this test's way.
  template <class Function>
  static auto staged(const Function& function) {
    return stage(std::function(function));
  }

 private:
  /// One instance serves every function of a signature, which keeps the build short.
  template <class... Parameters>
  static std::function<Tensor(Parameters...)> stage(std::function<Tensor(Parameters...)> function) {
    if (way() == Way::jitted) return jit(std::move(function));
    return [function = std::move(function)](Parameters... arguments) {
      eval(arguments...);
      Tensor result = function(arguments...);
      if (way() == Way::unfused) eval_unfused(tree::leaves(std::tie(result, arguments...)));
      return result;
    };
  }

  ScopedBackend backend_{std::get<std::string>(GetParam())};
};

/// A vector that lies in memory, where the compiler cannot see its values.
inline Tensor stored(const std::vector<double>& values, DType dtype = float32) {
  Tensor tensor = astype(asarray(values), dtype);
  eval(tensor);
  return tensor;
}

}  // namespace jiffy::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
/// Runs the `TEST_P` tests of a class derived from `EachWay`.
#define ON_EACH_WAY(Suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      , Suite,                                                                 \
      testing::Combine(testing::ValuesIn(usable_backends()),                   \
                       testing::Values(Way::unfused, Way::lazy, Way::jitted)), \
      EachWay::name_of)

#define PITFALL_SUITE(Suite) \
  using Suite = EachWay;     \
  ON_EACH_WAY(Suite)
// NOLINTEND(bugprone-macro-parentheses)
