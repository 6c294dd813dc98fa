#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "support/expect.hpp"

namespace jiffy::test {

/// A file that scripts/pytorch_cases.py wrote.
inline std::string pytorch_case(const std::string& name) {
  return std::string(JIFFY_FIXTURES) + "/pytorch/" + name + ".safetensors";
}

/// Whether the shapes agree, and the elements to within a share of the largest, or of 1.
inline testing::AssertionResult agrees(const Tensor& actual, const Tensor& expected,
                                       double tolerance) {
  if (actual.shape() != expected.shape()) {
    return testing::AssertionFailure() << type_text(actual) << " is not " << type_text(expected);
  }
  const std::vector<double> found = actual.to_vector<double>();
  const std::vector<double> wanted = expected.to_vector<double>();
  double scale = 1;
  for (const double value : wanted) scale = std::max(scale, std::abs(value));
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (within(found[at], wanted[at], tolerance * scale)) continue;
    return testing::AssertionFailure()
           << "element " << at << " is " << found[at] << ", off by " << found[at] - wanted[at];
  }
  return testing::AssertionSuccess();
}

}  // namespace jiffy::test
