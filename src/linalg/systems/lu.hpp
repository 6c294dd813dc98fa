#pragma once

#include "linalg/elements.hpp"

namespace jiffy::linalg {

/// `lu_factor`, of a matrix that is not empty and has a dtype to work in.
LuFactors factor_lu(const Tensor& a);

/// Overwrites the first `count` columns of a small matrix by their factors, and returns the pivots.
/// Any further columns undergo the same row operations.
Tensors eliminate(Elements& a, std::size_t count);

/// The rows of `b` after the exchanges that the pivots name, or with `undoes`, before them.
Tensor exchange_rows(const Tensor& b, const Tensor& pivots, bool undoes = false);

/// `lu_solve`, which checks nothing. The factors and `b` have one batch and dtype.
Tensor solve_factored(const LuFactors& factors, const Tensor& b, Transpose transpose);

}  // namespace jiffy::linalg
