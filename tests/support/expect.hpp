#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/ops/print.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::test {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// NaN matches NaN, an infinity only itself, and either zero the other.
inline bool within(double actual, double expected, double distance) {
  if (std::isnan(expected)) return std::isnan(actual);
  return actual == expected || (std::isfinite(expected) && std::abs(actual - expected) <= distance);
}

/// Whether the elements, in row-major order, are these, each to within a relative tolerance.
inline testing::AssertionResult holds(const Tensor& x, const std::vector<double>& expected,
                                      double tolerance = 0) {
  const std::vector<double> actual = x.to_vector<double>();
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure()
           << "shape " << to_string(x.shape()) << " does not hold " << expected.size() << " values";
  }
  for (std::size_t at = 0; at < actual.size(); ++at) {
    if (within(actual[at], expected[at], tolerance * std::abs(expected[at]))) continue;
    return testing::AssertionFailure() << "element " << at << " is " << actual[at] << ", not "
                                       << expected[at] << ", in " << testing::PrintToString(actual);
  }
  return testing::AssertionSuccess();
}

/// "float32[2, 3]".
inline std::string type_text(const Tensor& x) {
  return to_string(x.dtype()) + to_string(x.shape());
}

/// Whether the action throws an `Error` whose message holds each of these fragments.
inline testing::AssertionResult fails_saying(const std::function<void()>& action,
                                             std::initializer_list<std::string_view> fragments) {
  try {
    action();
  } catch (const Error& error) {
    for (const std::string_view fragment : fragments) {
      if (std::string_view(error.what()).find(fragment) != std::string_view::npos) continue;
      return testing::AssertionFailure() << '"' << error.what() << "\" lacks \"" << fragment << '"';
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace jiffy::test

#define EXPECT_HOLDS(...) EXPECT_TRUE(::jiffy::test::holds(__VA_ARGS__))

#define EXPECT_ERROR(expression, ...) \
  EXPECT_TRUE(::jiffy::test::fails_saying([&] { static_cast<void>(expression); }, {__VA_ARGS__}))
