#include "base/half.hpp"

#include <algorithm>
#include <bit>

namespace jiffy {
namespace {

/// The bits, in another layout, of the positive number `significand * 2^exponent`.
Bits encode_magnitude(Bits significand, int exponent, FloatLayout to) {
  if (significand == 0) return 0;
  const int spare = std::countl_zero(significand);
  significand <<= spare;
  const int leading = exponent - spare + 63 + to.bias();
  // A subnormal has the exponent of the smallest normal number, and so fewer digits.
  const int biased = std::max(leading, 1);
  const int dropped = 63 - to.fraction_bits + (biased - leading);
  if (dropped > 64) return 0;
  const Bits kept = significand >> (dropped - 1) >> 1;
  const Bits rest = significand << (64 - dropped);
  constexpr Bits kTie = Bits{1} << 63;
  const Bits carry = rest > kTie || (rest == kTie && (kept & 1) != 0) ? 1 : 0;
  // The leading digit adds the last one to the exponent, and a carry out of it one more.
  return std::min((to_bits(biased - 1) << to.fraction_bits) + kept + carry, to.infinity());
}

Bits change_layout(Bits bits, FloatLayout from, FloatLayout to) {
  const Bits sign = (bits & from.sign()) != 0 ? to.sign() : 0;
  const Bits size = bits & (from.sign() - 1);
  if (size >= from.infinity()) return sign | (size == from.infinity() ? to.infinity() : to.nan());
  const int biased = std::max(static_cast<int>(size >> from.fraction_bits), 1);
  const Bits significand = size - (to_bits(biased - 1) << from.fraction_bits);
  return sign | encode_magnitude(significand, biased - from.bias() - from.fraction_bits, to);
}

}  // namespace

float widen_half(Bits bits, DType half) {
  return from_bits<float>(change_layout(bits, layout_of(half), layout_of(float32)));
}

Bits round_to_half(Bits bits, DType from, DType half) {
  const FloatLayout to = layout_of(half);
  if (is_floating(from)) return change_layout(bits, layout_of(from), to);
  const bool negative = is_signed_integer(from) && from_bits<std::int64_t>(bits) < 0;
  return negative ? to.sign() | encode_magnitude(-bits, 0, to) : encode_magnitude(bits, 0, to);
}

}  // namespace jiffy
