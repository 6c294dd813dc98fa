#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "support/expect.hpp"
#include "table/row.hpp"

// When two results of a row count as the same.

namespace jiffy::test {

/// A half is rounded once from float32, so it is far closer in its own units than a float32 is.
inline double relative_error_allowed(DType dtype) {
  if (dtype == float16) return 2 * 0x1p-10;
  if (dtype == bfloat16) return 2 * 0x1p-7;
  return 32 * (dtype == float32 ? 0x1p-23 : 0x1p-52);
}

/// Results below this may be flushed to zero or, in float16, have lost their precision.
inline double underflow_of(DType dtype) {
  if (dtype == float16) return 0x1p-24;
  return dtype == float64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
}

inline bool floats_agree(const Row& row, DType dtype, double actual, double expected) {
  const bool elementwise = row.is(kElementwise);
  if (actual == 0 && expected == 0 && elementwise && !row.is(kEitherZero)) {
    return std::signbit(actual) == std::signbit(expected);
  }
  // The terms of a sum are about 1, however much of them cancels.
  const double scale = std::max(std::abs(expected), elementwise ? 0.0 : 1.0);
  return within(actual, expected,
                row.tolerance * relative_error_allowed(dtype) * scale + underflow_of(dtype));
}

/// ", given nan, 2": an elementwise row's operands for one element of its result.
inline std::string operands_at(const Tensors& arguments, const Shape& shape, std::size_t at) {
  std::string list;
  for (const Tensor& argument : arguments) {
    list += text(list.empty() ? ", given {}" : ", {}",
                 broadcast_to(argument, shape).to_vector<double>()[at]);
  }
  return list;
}

/// Whether the results have the same shapes and dtypes, and the same values but for rounding.
inline testing::AssertionResult agree(const Row& row, const Tensors& arguments,
                                      const Tensors& actual, const Tensors& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure()
           << text("{} results, not {}", actual.size(), expected.size());
  }
  for (std::size_t which = 0; which < actual.size(); ++which) {
    const Tensor& x = actual[which];
    const Tensor& y = expected[which];
    if (x.dtype() != y.dtype() || x.shape() != y.shape()) {
      return testing::AssertionFailure()
             << text("result {} is {}, not {}", which, type_text(x), type_text(y));
    }
    if (x.to_bytes() == y.to_bytes()) continue;
    const auto compare = [&]<class T>(T /*type*/, const auto& same) {
      const std::vector<T> got = x.to_vector<T>();
      const std::vector<T> wanted = y.to_vector<T>();
      for (std::size_t at = 0; at < got.size(); ++at) {
        if (same(got[at], wanted[at])) continue;
        return testing::AssertionFailure()
               << text("element {} of result {} is {}, not {}{}", at, which, got[at], wanted[at],
                       row.is(kElementwise) ? operands_at(arguments, x.shape(), at) : "");
      }
      return testing::AssertionSuccess();
    };
    const auto close = [&](double a, double b) { return floats_agree(row, x.dtype(), a, b); };
    auto verdict =
        is_floating(x.dtype()) ? compare(0.0, close) : compare(std::int64_t{0}, std::equal_to());
    if (!verdict) return verdict;
  }
  return testing::AssertionSuccess();
}

}  // namespace jiffy::test
