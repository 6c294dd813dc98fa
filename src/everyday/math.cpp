#include "jiffy/everyday/math.hpp"

#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "base/half.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/ops/constants.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/special/special.hpp"
#include "ops/elementwise/operands.hpp"
#include "ops/indexing/lookup.hpp"
#include "special/definition.hpp"
#include "tensor/bundle.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using special::with_promoted;

Tensor as_floats(const char* operation, const Tensor& x) {
  return with_promoted(operation, {x}, [](special::Arguments v) { return v[0]; });
}

/// The integers that are as wide as a float32 or a float64.
DType integers_like(DType dtype) { return dtype == float32 ? int32 : int64; }

Tensor bits_of(const Tensor& x) {
  return detail::map(graph::Fn::bitcast, {x}, integers_like(x.dtype()));
}
Tensor float_from(const Tensor& bits, DType dtype) {
  return detail::map(graph::Fn::bitcast, {bits}, dtype);
}

/// A float's bits are nearly its logarithm, so a third of them is within 6% of the root. Each step
/// of Newton's method then squares that error.
Tensor cbrt_formula(const special::Use& use) {
  const Tensor& x = use.x[0];
  const DType dtype = x.dtype();
  const FloatLayout layout = layout_of(dtype);
  // Scaling makes a subnormal normal.
  const Tensor is_small = abs(x) < 1;
  const Tensor size = abs(where(is_small, x * 0x1p63, x));
  const double offset = std::ldexp(layout.bias() * 2.0 / 3, layout.fraction_bits);
  const Tensor third = astype(bits_of(size), dtype) * (1.0 / 3) + offset;
  Tensor root = float_from(astype(third, integers_like(dtype)), dtype);
  for (int step = 0; step < (dtype == float32 ? 3 : 5); ++step)
    root += (size / square(root) - root) * (1.0 / 3);
  return where((x == 0) | isnan(root), x, copysign(where(is_small, root * 0x1p-21, root), x));
}

constexpr special::Function kCbrt({
    .name = "cbrt",
    .formula = cbrt_formula,
    .partial = [](const special::Use& use) { return (1.0 / 3) / square(use.result); },
});

/// The exponents are `integers_like(dtype)`. No step but the last can round, unless the result is
/// 0 or infinite anyway.
Tensor times_power_of_two(Tensor x, Tensor exponents, int steps) {
  const FloatLayout layout = layout_of(x.dtype());
  const Tensor last = maximum(minimum(exponents, layout.bias()), 1 - layout.bias());
  if (steps > 1) x = times_power_of_two(x, exponents - last, steps - 1);
  return x * float_from((last + layout.bias()) << layout.fraction_bits, x.dtype());
}

/// 1 with the sign of `x`. Unlike `abs` and `copysign`, multiplying by it keeps the slope at 0.
Tensor unit_like(const Tensor& x) {
  return copysign(1, detail::alias(x, graph::Fn::stop_gradient));
}

Tensor fractions_of(const Tensor& x) {
  const Tensor unit = unit_like(x);
  const Tensor size = unit * x;
  return unit * where(size == inf, 0, size - floor(size));
}

Tensor binary_exponents(const Tensor& x) {
  const Tensor size = detail::widened(abs(as_floats("frexp", x)));
  const FloatLayout layout = layout_of(size.dtype());
  // Scaling makes a subnormal normal.
  const Tensor is_small = size < 1;
  const Tensor bits = bits_of(where(is_small, size * 0x1p64, size));
  const Tensor field = (bits >> layout.fraction_bits) - (layout.bias() - 1);
  return astype(where((size > 0) & (size < inf), where(is_small, field - 64, field), 0), int32);
}

Tensor mantissas(const Tensor& x, const Tensor& exponents) {
  return with_promoted("frexp", {x}, [&](special::Arguments v) {
    return times_power_of_two(v[0], astype(-exponents, integers_like(v[0].dtype())), 2);
  });
}

Tensor is_infinity(const char* operation, const Tensor& x, double infinity) {
  detail::refuse_complex(operation, x.dtype());
  return is_floating(x.dtype()) ? x == infinity : zeros(x.shape(), bool_);
}

Tensor logaddexp2_formula(const Tensor& a, const Tensor& b) {
  return with_promoted("logaddexp2", {a, b}, [](special::Arguments both) {
    const Tensor& x = both[0];
    const Tensor& y = both[1];
    // With `maximum` and `abs`, the higher derivatives would be wrong where the two are equal.
    const Tensor rises = x < y;
    const Tensor gap = where((x == y) & isinf(x), 0, where(rises, x - y, y - x));
    return where(rises, y, x) + log1p(exp2(gap)) * std::numbers::log2e;
  });
}

Tensor sinc_formula(const Tensor& x) {
  const everyday::Fractional work("sinc", {x});
  const Tensor t = work.in(x)*pi;
  // Near 0 the quotient's derivatives cancel, so Taylor's series takes over.
  const Tensor is_near = abs(t) < 0.1;
  const Tensor s = square(where(is_near, t, 0));
  const Tensor series =
      1 + s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880))));
  const Tensor far = where(is_near, 1, t);
  return work.out(where(is_near, series, sin(far) / far));
}

Tensor i0_formula(const Tensor& x) {
  return with_promoted("i0", {x}, [](special::Arguments v) {
    // In two factors, which overflow only if the result does.
    const Tensor root = exp(abs(v[0]) * 0.5);
    return where(root == inf, inf, special::i0e(v[0]) * root * root);
  });
}

Tensor heaviside_formula(const Tensor& x, const Tensor& at_zero) {
  return with_promoted("heaviside", {x, at_zero}, [](special::Arguments v) {
    return where(v[0] < 0, 0, where(v[0] > 0, 1, where(v[0] == 0, v[1], nan)));
  });
}

Tensor fmod_formula(const Tensor& a, const Tensor& b) {
  const auto [x, y] = detail::operands_for("fmod", graph::Fn::remainder, a, b);
  if (is_floating(x.dtype())) {
    const Tensor unit = unit_like(x);
    return unit * remainder(unit * x, abs(y));
  }
  const Tensor floored = remainder(x, y);
  return where((floored != 0) & ((x ^ y) < 0), floored - y, floored);
}

Tensor ldexp_formula(const Tensor& x, const Tensor& exponent) {
  if (!is_integer(exponent.dtype())) {
    fail(Error::Kind::type, "ldexp: the exponent must be an integer, not {}; convert with astype",
         exponent.dtype());
  }
  constexpr int kBeyondAnyRange = 4096;
  const Tensor bounded =
      maximum(minimum(detail::as_indices("ldexp", exponent), kBeyondAnyRange), -kBeyondAnyRange);
  detail::common_shape("ldexp", x.shape(), exponent.shape());
  const Tensor scaled = exponent.ndim() > 0 ? detail::strong(x) : x;
  return with_promoted("ldexp", {scaled}, [&](special::Arguments v) {
    return times_power_of_two(v[0], astype(bounded, integers_like(v[0].dtype())), 3);
  });
}

Tensor spacing_formula(const Tensor& x) {
  const Tensor from = as_floats("spacing", x);
  return nextafter(from, where(from < 0, -inf, inf + from)) - from;
}

}  // namespace

Tensor cbrt(const Tensor& x) { return kCbrt({x}); }

Tensor exp2(const Tensor& x) { return detail::apply_binary("exp2", graph::Fn::pow, 2.0, x); }

Tensor logaddexp2(const Tensor& a, const Tensor& b) {
  return detail::bundled<logaddexp2_formula>(a, b);
}

Tensor float_power(const Tensor& base, const Tensor& exponent) {
  const DType dtype = widest_type(std::max(base.dtype(), exponent.dtype()));
  return detail::apply_binary("float_power", graph::Fn::pow, astype(base, dtype),
                              astype(exponent, dtype));
}

Tensor deg2rad(const Tensor& x) {
  return with_promoted("deg2rad", {x}, [](special::Arguments v) { return v[0] * (pi / 180); });
}
Tensor rad2deg(const Tensor& x) {
  return with_promoted("rad2deg", {x}, [](special::Arguments v) { return v[0] * (180 / pi); });
}

Tensor sinc(const Tensor& x) { return detail::bundled<sinc_formula>(x); }

Tensor i0(const Tensor& x) { return detail::bundled<i0_formula>(x); }

Tensor heaviside(const Tensor& x, const Tensor& at_zero) {
  return detail::bundled<heaviside_formula>(x, at_zero);
}

Tensor fmax(const Tensor& a, const Tensor& b) {
  return where(detail::apply_binary("fmax", graph::Fn::less, a, b) | isnan(a), b, a);
}
Tensor fmin(const Tensor& a, const Tensor& b) {
  return where(detail::apply_binary("fmin", graph::Fn::less_equal, a, b) | isnan(b), a, b);
}

Tensor fmod(const Tensor& a, const Tensor& b) { return detail::bundled<fmod_formula>(a, b); }

Modf modf(const Tensor& x) {
  const Tensor real = as_floats("modf", x);
  return {detail::bundled<fractions_of>(real), trunc(real)};
}

Frexp frexp(const Tensor& x) {
  const Tensor exponents = detail::bundled<binary_exponents>(x);
  return {detail::bundled<mantissas>(x, exponents), exponents};
}

Tensor ldexp(const Tensor& x, const Tensor& exponent) {
  return detail::bundled<ldexp_formula>(x, exponent);
}

Tensor spacing(const Tensor& x) { return detail::bundled<spacing_formula>(x); }

Tensor nan_to_num(const Tensor& x, const Tensor& for_nan, const std::optional<Tensor>& posinf,
                  const std::optional<Tensor>& neginf) {
  if (is_complex(x.dtype())) {
    return make_complex(nan_to_num(real(x), for_nan, posinf, neginf),
                        nan_to_num(imag(x), for_nan, posinf, neginf));
  }
  if (!is_floating(x.dtype())) return x;
  const Tensor own = detail::strong(x);
  const double largest = finfo(own.dtype()).max;
  const auto replaced = [&](const Tensor& mask, const Tensor& value, const Tensor& others) {
    return where(mask, detail::cast("nan_to_num", value, own.dtype()), others);
  };
  return replaced(
      own == inf, posinf.value_or(largest),
      replaced(own == -inf, neginf.value_or(-largest), replaced(isnan(own), for_nan, own)));
}

Tensor isposinf(const Tensor& x) { return is_infinity("isposinf", x, inf); }
Tensor isneginf(const Tensor& x) { return is_infinity("isneginf", x, -inf); }

Tensor array_equal(const Tensor& a, const Tensor& b, bool equal_nan) {
  if (a.shape() != b.shape()) return zeros({}, bool_);
  return all(equal_nan ? (a == b) | (isnan(a) & isnan(b)) : a == b);
}

}  // namespace jiffy
