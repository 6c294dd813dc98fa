#pragma once

#include <cstdint>

#include "jiffy/linalg/functions.hpp"
#include "jiffy/tensor/tensor.hpp"

// More products, under the rules of `ops/linalg.hpp`.

namespace jiffy {

using linalg::cross;  // NOLINT(misc-unused-using-decls): it is for users.

/// Sums products over the last axis of each. With a scalar, it multiplies.
Tensor inner(const Tensor& a, const Tensor& b);
/// The dot product of all the elements, with the conjugates of `a`.
Tensor vdot(const Tensor& a, const Tensor& b);
/// Matrices times vectors, and conjugate vectors times matrices. The other axes are broadcast.
Tensor matvec(const Tensor& matrices, const Tensor& vectors);
Tensor vecmat(const Tensor& vectors, const Tensor& matrices);
/// The Kronecker product: a copy of `b` for each element of `a`, times that element.
Tensor kron(const Tensor& a, const Tensor& b);

/// Which shifts of two vectors to keep: all at which they meet; as many as the longer has elements;
/// or those at which the shorter lies within the longer.
enum class Overlap : std::uint8_t { full, same, valid };

/// Element `k` of the full result is the sum over `n` of `a[n] v[k - n]`.
Tensor convolve(const Tensor& a, const Tensor& v, Overlap mode = Overlap::full);
/// The sums over `n` of `a[n + k] conj(v[n])`.
Tensor correlate(const Tensor& a, const Tensor& v, Overlap mode = Overlap::valid);

}  // namespace jiffy
