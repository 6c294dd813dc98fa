#pragma once

#include "graph/fn.hpp"
#include "jiffy/tensor/tensor.hpp"

// Integer operations that fail, where their primitive would give a number that is not the answer.

namespace jiffy::detail {

/// `result`, which is `fn` of two plain integers; or of one, given twice. They stand for the
/// caller's own numbers, which do not wrap in Python and must not in C++, so it is an error if that
/// overflows, divides by zero or shifts by a negative count.
Tensor checked_plain_integer(graph::Fn fn, const Tensor& a, const Tensor& b, const Tensor& result);

/// Says that a loop's counter, a plain integer, lies between two others. Arithmetic that then
/// cannot overflow, such as `4 * i + 1`, is not checked.
void assume_between(const Tensor& counter, const Tensor& lower, const Tensor& upper);

/// `result`, which is an integer power. It is an error if any true one is a fraction.
Tensor checked_integer_power(const Tensor& base, const Tensor& exponent, const Tensor& result);

}  // namespace jiffy::detail
