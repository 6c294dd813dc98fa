#include "kernel/math.hpp"

#include "kernel/math_parts.hpp"

namespace jiffy::kernel {

std::optional<Expression> expand_math(Fn fn, Expression x, Expression y) {
  if (fn == Fn::exp) return exp(x);
  if (fn == Fn::expm1) return expm1(x);
  if (fn == Fn::log) return log(x);
  if (fn == Fn::log1p) return log1p(x);
  if (fn == Fn::log2) return log2(x);
  if (fn == Fn::log10) return log10(x);
  if (fn == Fn::sin) return sin(x);
  if (fn == Fn::cos) return cos(x);
  if (fn == Fn::tan) return tan(x);
  if (fn == Fn::asin) return asin(x);
  if (fn == Fn::acos) return acos(x);
  if (fn == Fn::atan) return atan(x);
  if (fn == Fn::sinh) return sinh(x);
  if (fn == Fn::cosh) return cosh(x);
  if (fn == Fn::tanh) return tanh(x);
  if (fn == Fn::asinh) return asinh(x);
  if (fn == Fn::acosh) return acosh(x);
  if (fn == Fn::atanh) return atanh(x);
  if (fn == Fn::erf) return erf(x);
  if (fn == Fn::erfc) return erfc(x);
  if (fn == Fn::erfinv) return erfinv(x);
  if (fn == Fn::pow) return pow(x, y);
  if (fn == Fn::atan2) return atan2(x, y);
  if (fn == Fn::hypot) return hypot(x, y);
  if (fn == Fn::copysign) return times_sign_of(y, abs(x));
  return std::nullopt;
}

}  // namespace jiffy::kernel
