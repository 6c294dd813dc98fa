#include "jiffy/ops/linalg.hpp"

#include "base/fail.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

Shape batch_shape(const Tensor& x) {
  const Dims shape = x.shape();
  return Shape(shape.first(shape.size() < 2 ? 0 : shape.size() - 2));
}

/// Drops the batch axes that `x` is broadcast along, and labels the rest. An axis that one operand
/// lacks is a free axis of the other, so nothing is repeated in memory or in the gradient.
Tensor label_batch_axes(const Tensor& x, const Shape& batch, graph::Attributes& labels) {
  const Shape own = batch_shape(x);
  const std::size_t lead = batch.size() - own.size();
  AxisSet dropped = 0;
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    if (own[axis] == batch[lead + axis]) {
      labels.push_back(static_cast<std::int64_t>(lead + axis));
    } else {
      dropped |= axis_bit(axis);
    }
  }
  return dropped == 0 ? x : detail::reshape(x, without_axes(x.shape(), dropped));
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.ndim() == 0 || b.ndim() == 0) {
    fail("matmul: shapes {} and {} must each have an axis; use * for a scalar", a.shape(),
         b.shape());
  }
  const bool has_rows = a.ndim() > 1;
  const bool has_columns = b.ndim() > 1;
  const std::int64_t b_inner = b.shape(has_columns ? -2 : -1);
  if (a.shape(-1) != b_inner) {
    fail("matmul: shapes {} and {} disagree on the inner dimension ({} and {}); transpose one?",
         a.shape(), b.shape(), a.shape(-1), b_inner);
  }
  const DType dtype = detail::promote("matmul", detail::type_of(a), detail::type_of(b)).dtype;
  if (dtype == bool_) fail("matmul: not defined for bool; convert with astype");
  const Shape batch = broadcast_shapes("matmul's batch axes", batch_shape(a), batch_shape(b));

  const auto row = static_cast<std::int64_t>(batch.size());
  const std::int64_t column = row + (has_rows ? 1 : 0);
  const std::int64_t inner = column + (has_columns ? 1 : 0);
  graph::Attributes labels;
  const Tensor left = label_batch_axes(detail::convert(a, dtype), batch, labels);
  if (has_rows) labels.push_back(row);
  labels.push_back(inner);
  const Tensor right = label_batch_axes(detail::convert(b, dtype), batch, labels);
  labels.push_back(inner);
  if (has_columns) labels.push_back(column);
  return detail::contract(left, right, labels, static_cast<std::size_t>(inner));
}

}  // namespace jiffy
