#include "jiffy/everyday/products.hpp"

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/everyday/arranging.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/windows.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/elementwise/operands.hpp"
#include "tensor/bundle.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

void check_matrix_and_vector(const char* operation, const Tensor& matrices, std::int64_t axis,
                             const Tensor& vectors) {
  if (matrices.ndim() >= 2 && vectors.ndim() >= 1 && matrices.shape(axis) == vectors.shape(-1))
    return;
  fail("{}: matrices of shape {} do not suit vectors of shape {}", operation, matrices.shape(),
       vectors.shape());
}

/// The dot products of the taps with each window of a signal that is no shorter.
Tensor sliding_products(const Tensor& signal, const Tensor& taps, Overlap mode) {
  const std::int64_t length = taps.size();
  Tensor within = matmul(sliding_window_view(signal, {length}), taps);
  if (mode == Overlap::valid || length == 1) return within;
  // Taps beyond an end are left out. Zeros there would turn an infinite tap into NaN.
  const auto overhanging = [&](const Tensor& part, std::int64_t before, std::int64_t after) {
    if (before + after == 0) return zeros({0}, part.dtype());
    const auto windows = [&](const Tensor& x) {
      return sliding_window_view(x, {length}, {.pad_width = PadWidth(before, after)});
    };
    const Tensor products = windows(part) * where(windows(ones(part.shape(), bool_)), taps, 0);
    return detail::reduce(graph::Fn::add, products, axis_bit(1));
  };
  const std::int64_t before = mode == Overlap::full ? length - 1 : length / 2;
  const std::int64_t after = mode == Overlap::full ? length - 1 : length - 1 - before;
  return concat({overhanging(signal(slice(0, length - 1)), before, 0), within,
                 overhanging(signal(slice(1 - length, {})), 0, after)});
}

Tensor slid(const char* operation, const Tensor& a, const Tensor& v, Overlap mode, bool flips) {
  const DType dtype = detail::common_dtype(operation, std::vector{a, v});
  detail::check_kind(operation, graph::kNumbers, real_dtype(dtype));
  const auto vector = [&](const Tensor& x) {
    if (x.ndim() > 1 || x.size() == 0)
      fail("{}: it takes vectors of one or more elements, not shape {}", operation, x.shape());
    return detail::widened(atleast_1d(detail::cast(operation, x, dtype)));
  };
  const Tensor first = vector(a);
  const Tensor second = flips ? vector(v) : conj(vector(v));
  const bool swaps = second.size() > first.size();
  const Tensor& taps = swaps ? first : second;
  const Tensor result = sliding_products(swaps ? second : first, flips ? flip(taps) : taps, mode);
  return astype(swaps && !flips ? flip(result) : result, dtype);
}

}  // namespace

Tensor inner(const Tensor& a, const Tensor& b) {
  if (a.ndim() == 0 || b.ndim() == 0)
    return detail::apply_binary("inner", graph::Fn::multiply, a, b);
  if (a.shape(-1) != b.shape(-1))
    fail("inner: shapes {} and {} must end in one extent", a.shape(), b.shape());
  return tensordot(a, b, -1, -1);
}

Tensor vdot(const Tensor& a, const Tensor& b) {
  if (a.size() != b.size())
    fail("vdot: shapes {} and {} must have as many elements", a.shape(), b.shape());
  return matmul(flatten(conj(a)), flatten(b));
}

Tensor matvec(const Tensor& matrices, const Tensor& vectors) {
  check_matrix_and_vector("matvec", matrices, -1, vectors);
  if (vectors.ndim() == 1) return matmul(matrices, vectors);
  return squeeze(matmul(matrices, expand_dims(vectors, -1)), -1);
}

Tensor vecmat(const Tensor& vectors, const Tensor& matrices) {
  check_matrix_and_vector("vecmat", matrices, -2, vectors);
  if (vectors.ndim() == 1) return matmul(conj(vectors), matrices);
  return squeeze(matmul(expand_dims(conj(vectors), -2), matrices), -2);
}

Tensor kron(const Tensor& a, const Tensor& b) {
  if (a.ndim() == 0 || b.ndim() == 0)
    return detail::apply_binary("kron", graph::Fn::multiply, a, b);
  Shape outer;
  Shape within;
  Shape shape;
  for (std::int64_t axis = -std::max(a.ndim(), b.ndim()); axis < 0; ++axis) {
    const std::int64_t blocks = -axis > a.ndim() ? 1 : a.shape(axis);
    const std::int64_t each = -axis > b.ndim() ? 1 : b.shape(axis);
    check_shape("kron", {blocks, each});
    outer.append(Shape{blocks, 1});
    within.append(Shape{1, each});
    shape.push_back(blocks * each);
  }
  return jiffy::reshape(detail::apply_binary("kron", graph::Fn::multiply, jiffy::reshape(a, outer),
                                             jiffy::reshape(b, within)),
                        shape);
}

Tensor convolve(const Tensor& a, const Tensor& v, Overlap mode) {
  return detail::bundled<slid>("convolve", a, v, mode, true);
}
Tensor correlate(const Tensor& a, const Tensor& v, Overlap mode) {
  return detail::bundled<slid>("correlate", a, v, mode, false);
}

}  // namespace jiffy
