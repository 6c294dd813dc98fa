#pragma once

#include <optional>

#include "kernel/expression.hpp"

namespace jiffy::kernel {

/// A math function of `x` as arithmetic, without branches or tables, if it has such a form.
std::optional<Expression> expand_math(Fn fn, Expression x);

}  // namespace jiffy::kernel
