#include "kernel/math.hpp"

#include <numbers>

namespace jiffy::kernel {
namespace {

Expression exp(Expression x) {
  const Expression clamped = minimum(maximum(x, -104), 89);
  const Expression shifted = fma(clamped, std::numbers::log2e, 0x1.8p23);
  const Expression n = shifted - 0x1.8p23;
  const Expression r = fma(n, 2.12194440e-4, fma(n, -0.693359375, clamped));
  Expression p = r.like(1. / 720);
  for (const double c : {1. / 120, 1. / 24, 1. / 6, .5, 1., 1.}) p = fma(p, r, c);
  const Expression k = shifted.bitcast(int32) - 0x4b400000;
  const Expression half = k >> 1;
  return p * ((half + 127) << 23).bitcast(float32) * ((k - half + 127) << 23).bitcast(float32);
}

}  // namespace

std::optional<Expression> expand_math(Fn fn, Expression x) {
  if (fn == Fn::exp && x.dtype() == float32) return exp(x);
  return std::nullopt;
}

}  // namespace jiffy::kernel
