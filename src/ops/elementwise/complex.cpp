// The elementwise functions of complex tensors. An analytic function is a composite, so that its
// derivative comes from calculus, and not from the cases that its formula tells apart.

#include "ops/elementwise/complex.hpp"

#include <array>
#include <numbers>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "ops/elementwise/complex_formulas.hpp"
#include "ops/elementwise/operands.hpp"
#include "tensor/bundle.hpp"
#include "tensor/composite.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace detail {
namespace {

using graph::Fn;

/// As two roots, which keeps the right side of each branch cut.
Tensor root_of_one_less_square(const Tensor& z) { return sqrt(1 - z) * sqrt(1 + z); }

/// `t` times the derivative in one argument.
Tensor times_slope(const Application& use, std::size_t argument, const Tensor& t) {
  const Tensor& z = use.arguments[0];
  const Tensor& b = use.arguments.back();
  const Tensor& w = use.results[0];
  const auto turned = [&] { return from_parts(times_i(parts_of(z))); };
  switch (static_cast<Fn>(use.settings[0])) {
    case Fn::sqrt: return t / (2 * w);
    case Fn::exp: return t * w;
    case Fn::expm1: return t * exp(z);
    case Fn::log: return t / z;
    case Fn::log1p: return t / (z + 1);
    case Fn::log2: return t * std::numbers::log2e / z;
    case Fn::log10: return t * std::numbers::log10e / z;
    case Fn::sin: return t * cos(z);
    case Fn::cos: return t * -sin(z);
    case Fn::tan: return t * (1 + w * w);
    case Fn::asin: return t / root_of_one_less_square(z);
    case Fn::acos: return -t / root_of_one_less_square(z);
    case Fn::atan: return t / (1 - turned()) / (1 + turned());
    case Fn::sinh: return t * cosh(z);
    case Fn::cosh: return t * sinh(z);
    case Fn::tanh: return t * (1 - w * w);
    case Fn::asinh: return t / root_of_one_less_square(turned());
    case Fn::acosh: return t / (sqrt(z - 1) * sqrt(z + 1));
    case Fn::atanh: return t / (1 - z) / (1 + z);
    case Fn::divide: return argument == 0 ? t / b : -(t / b) * w;
    // The guards keep 0 * infinity out of the derivatives of z^0 and 0^b.
    case Fn::pow:
      return argument == 0 ? t * (b * pow(z, where((z == 0) & (b == 0), 0, b - 1)))
                           : t * (w * log(where(z == 0, 1, z)));
    default: fail_internally("the function is analytic", __FILE__, __LINE__);
  }
}

std::vector<Tensor> expand_analytic(std::span<const Tensor> arguments, Dims settings) {
  const auto fn = static_cast<Fn>(settings[0]);
  return {from_parts(complex_formula(fn, parts_of(arguments[0]), parts_of(arguments.back())))};
}

std::vector<Tensor> push_analytic(const Application& use, std::span<const Tensor> tangents) {
  Tensor total;
  for (std::size_t at = 0; at < tangents.size(); ++at) {
    if (!tangents[at].has_value()) continue;
    const Tensor term = times_slope(use, at, tangents[at]);
    total = total.has_value() ? total + term : term;
  }
  return {total};
}

/// A cotangent is multiplied by the derivative's conjugate.
std::vector<Tensor> pull_analytic(const Application& use, std::span<const Tensor> cotangents,
                                  const std::vector<bool>& wanted) {
  std::vector<Tensor> pulled(use.arguments.size());
  for (std::size_t at = 0; at < pulled.size(); ++at) {
    if (wanted[at]) pulled[at] = conj(times_slope(use, at, conj(cotangents[0])));
  }
  return pulled;
}

/// The operands have one shape and one complex dtype.
Tensor apply_analytic(Fn fn, std::span<const Tensor> operands, bool weak) {
  static const auto kComposites = [] {
    std::array<Composite, static_cast<std::size_t>(Fn::pow) + 1> composites{};
    for (std::size_t at = 0; at < composites.size(); ++at) {
      composites[at] = {graph::traits(static_cast<Fn>(at)).name, expand_analytic, push_analytic,
                        pull_analytic};
    }
    return composites;
  }();
  const std::array settings{static_cast<std::int64_t>(fn)};
  return weak_if(weak,
                 apply_composite(kComposites[static_cast<std::size_t>(fn)], operands, settings)[0]);
}

template <class Function>
Tensor on_parts(const Tensor& z, Function function) {
  return from_parts({function(real_part(z)), function(imaginary_part(z))});
}

}  // namespace

Tensor apply_complex(Fn fn, const Tensor& z) {
  if (fn == Fn::abs) return hypot(real_part(z), imaginary_part(z));
  if (fn == Fn::negate || fn == Fn::round)
    return on_parts(z, [&](const Tensor& part) { return apply_unary(fn, part); });
  if (fn != Fn::sqrt && (fn < Fn::exp || fn > Fn::atanh))
    fail_as_complex(graph::traits(fn).name, settle(type_of(z)));
  return apply_analytic(fn, {&z, 1}, type_of(z).weak);
}

Tensor apply_complex(const char* name, Fn fn, const Tensor& a, const Tensor& b) {
  const Type type = promote(name, type_of(a), type_of(b));
  const Shape shape = common_shape(name, a.shape(), b.shape());
  const auto operand = [&](const Tensor& x, DType dtype) {
    return weak_if(type.weak, as_operand(name, x, {dtype, type.weak}, shape));
  };
  if (fn == Fn::divide && !is_complex(b.dtype())) {
    const Tensor divisor = operand(b, real_dtype(type.dtype));
    return on_parts(operand(a, type.dtype), [&](const Tensor& part) { return part / divisor; });
  }
  if (fn == Fn::divide || fn == Fn::pow)
    return apply_analytic(fn, std::array{operand(a, type.dtype), operand(b, type.dtype)},
                          type.weak);
  if (fn != Fn::add && fn != Fn::subtract && fn != Fn::multiply && fn != Fn::equal &&
      fn != Fn::not_equal)
    fail_as_complex(name, settle(type));
  return bundled<map_complex>(fn, operand(a, operand_dtype(a, type.dtype)),
                              operand(b, operand_dtype(b, type.dtype)), type.weak);
}

Tensor complex_sign(const Tensor& z) {
  const Tensor scaled = z * safe_scale(parts_of(z));
  const Tensor is_zero = z == 0;
  return where(is_zero, 0, scaled / where(is_zero, 1, abs(scaled)));
}

}  // namespace detail

Tensor real(const Tensor& x) {
  if (is_complex(x.dtype())) return detail::real_part(x);
  detail::check_kind("real", graph::kNumbers, x.dtype());
  return x;
}

Tensor imag(const Tensor& x) {
  if (is_complex(x.dtype())) return detail::imaginary_part(x);
  detail::check_kind("imag", graph::kNumbers, x.dtype());
  return detail::make_literal(0, x.shape(), x.dtype(), detail::type_of(x).weak);
}

Tensor conj(const Tensor& x) {
  if (is_complex(x.dtype())) return detail::from_parts({real(x), -imag(x)});
  detail::check_kind("conj", graph::kNumbers, x.dtype());
  return x;
}

Tensor angle(const Tensor& x) {
  if (!is_complex(x.dtype())) detail::check_kind("angle", graph::kNumbers, x.dtype());
  return atan2(imag(x), real(x));
}

Tensor make_complex(const Tensor& real, const Tensor& imag) {
  const bool weak = detail::type_of(real).weak && detail::type_of(imag).weak;
  const auto [first, second] = detail::operands_for("make_complex", graph::Fn::divide, real, imag);
  return detail::from_parts({detail::weak_if(weak, detail::widened(first)),
                             detail::weak_if(weak, detail::widened(second))});
}

}  // namespace jiffy
