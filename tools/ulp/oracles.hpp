#pragma once

#include <span>
#include <vector>

#include "jiffy/jiffy.hpp"

namespace jiffy::ulp {

/// It has either `unary` and `sweep`, or `binary`.
struct Function {
  const char* name;
  Tensor (*computed)(const Tensor&, const Tensor&);
  long double (*unary)(long double) = nullptr;
  /// In float64, for consecutive floats of one exponent, or for any two.
  void (*sweep)(std::span<const float> inputs, std::span<double> results) = nullptr;
  long double (*binary)(long double, long double) = nullptr;

  long double exact(long double x, long double y) const {
    return binary != nullptr ? binary(x, y) : unary(x);
  }
};

std::vector<Function> functions();

}  // namespace jiffy::ulp
