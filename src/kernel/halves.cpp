#include "kernel/halves.hpp"

#include <cmath>

#include "base/half.hpp"

namespace jiffy::kernel {
namespace {

Expression to_float32(Expression x) {
  const Expression bits = x.bitcast(uint16).convert(int32);
  if (x.dtype() == bfloat16) return (bits << 16).bitcast(float32);
  constexpr FloatLayout kHalf = layout_of(float16);
  constexpr FloatLayout kWide = layout_of(float32);
  const Expression size = bits & (kHalf.sign() - 1);
  const Expression moved = size << (kWide.fraction_bits - kHalf.fraction_bits);
  const Expression normal = select(size < kHalf.infinity(),
                                   moved + ((kWide.bias() - kHalf.bias()) << kWide.fraction_bits),
                                   moved | kWide.infinity());
  const Expression subnormal = (size.convert(float32) * 0x1p-24).bitcast(int32);
  return (select(size < kHalf.smallest_normal(), subnormal, normal) | (bits ^ size) << 16)
      .bitcast(float32);
}

/// `x` is float32 or float64.
Expression to_half(Expression x, DType dtype) {
  const FloatLayout wide = layout_of(x.dtype());
  const FloatLayout half = layout_of(dtype);
  const Expression size = abs(x).bitcast(x.dtype() == float32 ? int32 : int64);
  const int dropped = wide.fraction_bits - half.fraction_bits;
  // Just under half a unit, and one more where the last digit kept is odd, rounds ties to even.
  const Bits rebias = to_bits(wide.bias() - half.bias()) << wide.fraction_bits;
  const Expression nudge = (size >> dropped & 1) + ((Bits{1} << (dropped - 1)) - 1 - rebias);
  Expression rounded = minimum((size + nudge) >> dropped, half.infinity());
  if (rebias != 0) {
    // The last digit of this sum is worth the smallest subnormal, so adding does the rounding.
    const Expression anchor = x.like(std::ldexp(1.0, 1 - half.bias() + dropped));
    const Expression subnormal =
        (abs(x) + anchor).bitcast(size.dtype()) - anchor.bitcast(size.dtype());
    rounded = select(size < rebias + wide.smallest_normal(), subnormal, rounded);
  }
  const Expression sign = x.bitcast(size.dtype()) >> (wide.width - half.width) & half.sign();
  return (select(wide.infinity() < size, half.nan(), rounded) | sign)
      .convert(uint16)
      .bitcast(dtype);
}

/// An integer as a float that rounds to a half as the integer itself would.
Expression as_float(Expression x) {
  if (size_of(x.dtype()) < 4) return x.convert(float32);
  const DType dtype = size_of(x.dtype()) == 4 ? float32 : float64;
  const FloatLayout layout = layout_of(dtype);
  // Digits that the float would round away are gathered into one, which can still break a tie.
  const Bits low = (Bits{1} << (layout.width - layout.fraction_bits - 1)) - 1;
  const Expression sticky = (x | ((x & low) + low)) & ~low;
  const Expression plain = x.convert(dtype);
  return select(abs(plain) < 2 * layout.smallest_normal(), plain, sticky.convert(dtype));
}

}  // namespace

Expression convert_half(Expression x, DType to) {
  if (is_half(x.dtype())) x = to_float32(x);
  if (is_half(to)) return to_half(is_floating(x.dtype()) ? x : as_float(x), to);
  return to == float32 ? x : x.convert(to);
}

}  // namespace jiffy::kernel
