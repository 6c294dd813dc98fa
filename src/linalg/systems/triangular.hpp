#pragma once

#include "linalg/elements.hpp"

namespace jiffy::linalg {

/// The part of a square matrix that is read.
enum class Triangle : std::uint8_t { lower, upper, unit_lower, unit_upper };

/// Solves a triangular system, and checks nothing. `a` and `b` have one batch and dtype.
Tensor substitute(const Tensor& a, Triangle triangle, const Tensor& b);
/// The same for the elements of a small one.
Elements substitute(const Elements& a, Triangle triangle, Elements b);

/// Whether no diagonal element is zero, as a number for each matrix.
Tensor has_full_diagonal(const Tensor& a);

/// `db - da x`, which is `a dx`. Either tangent may be absent.
Tensor change_of_right_side(const Tensor& of_a, const Tensor& of_b, const Tensor& x);

Tensor transposed(const Tensor& a, Transpose transpose);

}  // namespace jiffy::linalg
