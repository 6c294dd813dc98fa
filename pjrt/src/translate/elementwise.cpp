// Arithmetic and math functions. Most are Jiffy's own; these are the ones that XLA defines
// otherwise.

#include "jiffy/ops/elementwise.hpp"

#include <numbers>

#include "jiffy/ops/creation.hpp"
#include "jiffy/special/special.hpp"
#include "translate/arrays.hpp"

namespace jiffy::pjrt {
namespace {

/// A formula of several steps, which rounds a half type only at the end.
template <Tensor (*Formula)(const Tensor&)>
Tensors in_full_precision(const Call& call) {
  const DType dtype = call[0].dtype();
  return {astype(Formula(size_of(dtype) == 2 ? astype(call[0], float32) : call[0]), dtype)};
}

template <Combiner Which>
Tensors combine(const Call& call) {
  return {combined(Which, call[0], call[1])};
}

Tensor quotient(const Tensor& a, const Tensor& b) {
  if (!is_integer(a.dtype())) return a / b;
  if (is_signed_integer(a.dtype()) && primitives::known_value(b) > 0)
    return floor_divide(where(a < 0, a + (b - 1), a), b);
  Tensor whole = floor_divide(a, b);
  if (is_signed_integer(a.dtype())) whole += astype((whole < 0) & (whole * b != a), a.dtype());
  return where(b == 0, ~zeros_like(a), whole);
}

/// It has the sign of `a`.
Tensor truncated_remainder(const Tensor& a, const Tensor& b) {
  if (is_integer(a.dtype())) return a - quotient(a, b) * b;
  return copysign(remainder(abs(a), abs(b)), a);
}

Tensor power(const Tensor& base, const Tensor& exponent) {
  if (is_signed_integer(base.dtype())) {
    const Tensor whole = pow(base, where(exponent < 0, exponent & 1, exponent));
    return where((exponent < 0) & (abs(base) != 1), 0, whole);
  }
  // Jiffy multiplies out the small powers that are plain numbers.
  const std::optional<double> known = primitives::known_value(exponent);
  return known && is_floating(base.dtype()) ? pow(base, *known) : pow(base, exponent);
}

Tensor signed_sign(const Tensor& x) {
  return is_floating(x.dtype()) ? copysign(sign(x), x) : sign(x);
}

Tensor round_away(const Tensor& x) {
  const Tensor whole = floor(abs(x));
  return copysign(where(abs(x) - whole >= 0.5, whole + 1, whole), x);
}

Tensor reciprocal_root(const Tensor& x) { return 1 / sqrt(x); }

Tensor logistic(const Tensor& x) { return 1 / (1 + exp(-x)); }

/// One step of Newton's method makes up for a third's not being exact.
Tensor cube_root(const Tensor& x) {
  const Tensor size = abs(x);
  const Tensor root = pow(size, 1.0 / 3);
  const Tensor better = root + (size / (root * root) - root) / 3;
  return copysign(where(isfinite(better), better, root), x);
}

/// Exact for whole numbers. It scales in two steps, either of which is a normal number.
Tensor power_of_two(const Tensor& x) {
  if (is_complex(x.dtype())) return exp(x * std::numbers::ln2);
  const bool is_wide = x.dtype() == float64;
  const int bias = is_wide ? 1023 : 127;
  const auto scale = [&](const Tensor& exponent) {
    const Tensor biased = astype(astype(exponent, int32) + bias, signed_like(x.dtype()));
    return primitives::bitcast(biased << (is_wide ? 52 : 23), x.dtype());
  };
  const Tensor bounded = minimum(maximum(x, 2 - 2 * bias), 2 * bias);
  const Tensor whole = round(bounded);
  const Tensor half = floor(whole / 2);
  return exp((bounded - whole) * std::numbers::ln2) * scale(half) * scale(whole - half);
}

Tensor angle_of(const Tensor& y, const Tensor& x) {
  if (!is_complex(x.dtype())) return atan2(y, x);
  const auto times_i = [](const Tensor& z) { return make_complex(-imag(z), real(z)); };
  return -times_i(log((x + times_i(y)) / sqrt(x * x + y * y)));
}

Tensors fused_multiply_add(const Call& call) {
  const DType dtype = call[0].dtype();
  if (!is_floating(dtype)) return {call[0] * call[1] + call[2]};
  // float64 holds a product of halves exactly.
  const auto wide = [&](std::size_t at) {
    return size_of(dtype) == 2 ? astype(call[at], float64) : call[at];
  };
  return {astype(primitives::fma(wide(0), wide(1), wide(2)), dtype)};
}

Tensors compare(const Call& call) {
  constexpr std::int64_t kTotalOrder = 2;
  // In the order of VHLO's directions.
  constexpr std::array kComparisons = {equal, not_equal, greater_equal, greater, less_equal, less};
  const auto [type, direction] = call.attributes<2>();
  const auto comparison = kComparisons.at(static_cast<std::size_t>(direction->number));
  if (type->number != kTotalOrder) return {comparison(call[0], call[1])};
  return {comparison(in_total_order(call[0]), in_total_order(call[1]))};
}

Tensors clamp(const Call& call) {
  return {combined(Combiner::minimum, combined(Combiner::maximum, call[1], call[0]), call[2])};
}

template <Tensor (*Function)(const Tensor&, const Tensor&, const Tensor&)>
Tensors ternary(const Call& call) {
  return {Function(call[0], call[1], call[2])};
}

constexpr auto kElementwiseRules = std::to_array<Rule>({
    {"abs_v1", unary<abs>},
    {"add_v1", combine<Combiner::add>},
    {"atan2_v1", binary<angle_of>},
    {"cbrt_v2", in_full_precision<cube_root>},
    {"ceil_v1", unary<ceil>},
    {"clamp_v1", clamp},
    {"compare_v1", compare},
    {"complex_v1", binary<make_complex>},
    {"convert_v1",
     [](const Call& call) { return Tensors{converted(call[0], call.result().dtype)}; }},
    {"cosine_v2", unary<cos>},
    {"divide_v1", binary<quotient>},
    {"exp2_v1", in_full_precision<power_of_two>},
    {"exponential_minus_one_v2", unary<expm1>},
    {"exponential_v2", unary<exp>},
    {"floor_v1", unary<floor>},
    {"fma_v1", fused_multiply_add},
    {"imag_v1", unary<imag>},
    {"is_finite_v1", unary<isfinite>},
    {"log2_v1", unary<log2>},
    {"log_plus_one_v2", unary<log1p>},
    {"log_v2", unary<log>},
    {"logistic_v2", in_full_precision<logistic>},
    {"maximum_v1", combine<Combiner::maximum>},
    {"minimum_v1", combine<Combiner::minimum>},
    {"multiply_v1", combine<Combiner::multiply>},
    {"negate_v1", unary<negative>},
    {"power_v1", binary<power>},
    {"real_v1", unary<real>},
    {"remainder_v1", binary<truncated_remainder>},
    {"round_nearest_afz_v1", in_full_precision<round_away>},
    {"round_nearest_even_v1", unary<round>},
    {"rsqrt_v2", in_full_precision<reciprocal_root>},
    {"select_v1", ternary<where>},
    {"sign_v1", unary<signed_sign>},
    {"sine_v2", unary<sin>},
    {"sqrt_v2", unary<sqrt>},
    {"subtract_v1", binary<subtract>},
    {"tan_v2", unary<tan>},
    {"tanh_v2", unary<tanh>},
    // JAX would spell these out, which takes it longer than Jiffy takes to compile them.
    {"jiffy.acos", unary<acos>},
    {"jiffy.acosh", unary<acosh>},
    {"jiffy.asin", unary<asin>},
    {"jiffy.asinh", unary<asinh>},
    {"jiffy.atan", unary<atan>},
    {"jiffy.atanh", unary<atanh>},
    {"jiffy.bessel_i0e", unary<special::i0e>},
    {"jiffy.bessel_i1e", unary<special::i1e>},
    {"jiffy.cosh", unary<cosh>},
    {"jiffy.digamma", unary<special::digamma>},
    {"jiffy.erf", unary<erf>},
    {"jiffy.erf_inv", unary<erfinv>},
    {"jiffy.erfc", unary<erfc>},
    {"jiffy.igamma", binary<special::gammainc>},
    {"jiffy.igammac", binary<special::gammaincc>},
    {"jiffy.lgamma", unary<special::gammaln>},
    {"jiffy.nextafter", binary<nextafter>},
    {"jiffy.regularized_incomplete_beta", ternary<special::betainc>},
    {"jiffy.sinh", unary<sinh>},
    {"jiffy.square", unary<square>},
});

}  // namespace

std::span<const Rule> elementwise_rules() { return kElementwiseRules; }

Tensor converted(const Tensor& x, DType dtype) {
  return astype(is_complex(x.dtype()) && !is_complex(dtype) && dtype != bool_ ? real(x) : x, dtype);
}

Tensor combined(Combiner combiner, const Tensor& a, const Tensor& b) {
  const bool is_bool = a.dtype() == bool_;
  switch (combiner) {
    case Combiner::add: return is_bool ? a | b : a + b;
    case Combiner::multiply: return is_bool ? a & b : a * b;
    case Combiner::maximum: return is_bool ? a | b : maximum(a, b);
    case Combiner::minimum: return is_bool ? a & b : minimum(a, b);
    case Combiner::second: break;
  }
  return b;
}

}  // namespace jiffy::pjrt
