#pragma once

#include <array>
#include <limits>

#include "jiffy/base/dtype.hpp"

namespace jiffy::test {

inline constexpr std::array kDTypes = {bool_,  int8,   int16,   int32,    int64,   uint8,  uint16,
                                       uint32, uint64, float16, bfloat16, float32, float64};

/// All but the half types: those that a C++ type holds.
inline constexpr std::array kBuiltInDTypes = {bool_,  int8,   int16,  int32,   int64,  uint8,
                                              uint16, uint32, uint64, float32, float64};

/// The distance from 1 to the next value of a floating-point dtype.
constexpr double epsilon_of(DType dtype) {
  if (dtype == float16) return 0x1p-10;
  if (dtype == bfloat16) return 0x1p-7;
  return dtype == float32 ? std::numeric_limits<float>::epsilon()
                          : std::numeric_limits<double>::epsilon();
}

}  // namespace jiffy::test
