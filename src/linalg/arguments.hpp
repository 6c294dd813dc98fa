#pragma once

#include <functional>

#include "linalg/matrices.hpp"

// What the public functions do before and after their composites.

namespace jiffy::linalg {

void check_matrices(const char* operation, const Tensor& a);
void check_square(const char* operation, const Tensor& a);

/// A matrix argument, in the dtype that it is worked on in.
struct Input {
  static Input matrices(const char* operation, const Tensor& given);
  static Input square(const char* operation, const Tensor& given);

  /// A result in the half type that the argument had, if it had one.
  Tensor restore(const Tensor& result) const;

  Tensor a;
  DType dtype;
};

/// Checks and promotes a system, and returns what `solver` gives for it. That takes `a` and a
/// matrix `b` with the same batch, neither of them empty.
Tensor solve_system(const char* operation, const Tensor& a, const Tensor& b,
                    const std::function<Tensor(const Tensor&, const Tensor&)>& solver);

/// Vectors that go with the `a` that `solve_system` took, for the one that its solver takes.
Tensor for_each_matrix(const Tensor& vectors, const Tensor& a);

/// `Composite::batch` for one whose second argument is a right side, and whose first result is the
/// solution. Lanes that share a matrix become more columns, so it is factorised once.
Tensors batch_as_columns(const Composite& solver, Arguments arguments,
                         const std::vector<bool>& is_batched, Dims settings);
template <const Composite& Solver>
Tensors batch_as_columns(Arguments arguments, const std::vector<bool>& is_batched, Dims settings) {
  return batch_as_columns(Solver, arguments, is_batched, settings);
}

/// The matrices `x`, but for those that are not good, which fail or are NaN.
Tensor guarded(const Tensor& x, const Tensor& is_good, OnFailure on_failure, const char* operation,
               const char* cause);

}  // namespace jiffy::linalg
