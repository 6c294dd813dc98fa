#pragma once

#include <optional>

#include "kernel/expression.hpp"

// The math functions as arithmetic, without branches or tables. Each reduces its argument exactly,
// or nearly so, and evaluates a polynomial. Only a logarithm needs a case for subnormals, and only
// in a kernel that keeps them. After changing one, measure it with `jiffy-ulp`.

namespace jiffy::kernel {

/// A function of the float `x`, and of `y` if it takes two, where it has such a form.
std::optional<Expression> expand_math(Fn fn, Expression x, Expression y);

Expression exp(Expression x);
Expression expm1(Expression x);
Expression sinh(Expression x);
Expression cosh(Expression x);
Expression tanh(Expression x);
Expression erf(Expression x);
Expression erfc(Expression x);

Expression log(Expression x);
Expression log1p(Expression x);
Expression log2(Expression x);
Expression log10(Expression x);
Expression asinh(Expression x);
Expression acosh(Expression x);
Expression atanh(Expression x);
Expression erfinv(Expression x);
Expression pow(Expression x, Expression y);

Expression sin(Expression x);
Expression cos(Expression x);
Expression tan(Expression x);
Expression asin(Expression x);
Expression acos(Expression x);
Expression atan(Expression x);
Expression atan2(Expression y, Expression x);
Expression hypot(Expression x, Expression y);

}  // namespace jiffy::kernel
