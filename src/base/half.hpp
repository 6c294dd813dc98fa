#pragma once

#include <cstdint>

#include "base/bits.hpp"

// Conversions to and from float16 and bfloat16. They work on bits, so the floating-point mode does
// not matter and subnormals are kept.

namespace jiffy {

/// Where a floating-point dtype keeps its sign, exponent and fraction.
struct FloatLayout {
  int width;
  int fraction_bits;

  constexpr int bias() const { return (1 << (width - fraction_bits - 2)) - 1; }
  constexpr Bits sign() const { return Bits{1} << (width - 1); }
  constexpr Bits smallest_normal() const { return Bits{1} << fraction_bits; }
  constexpr Bits infinity() const { return sign() - smallest_normal(); }
  constexpr Bits nan() const { return infinity() | smallest_normal() >> 1; }
};

constexpr FloatLayout layout_of(DType dtype) {
  if (is_half(dtype)) return {16, dtype == float16 ? 10 : 7};
  return dtype == float32 ? FloatLayout{32, 23} : FloatLayout{64, 52};
}

/// Exact.
float widen_half(Bits bits, DType half);

/// A value of any dtype, rounded once: to the nearest, and to even on a tie.
Bits round_to_half(Bits bits, DType from, DType half);

}  // namespace jiffy
