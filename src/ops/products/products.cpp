#include "jiffy/ops/linalg.hpp"

#include <array>

#include "base/fail.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "ops/products/contraction.hpp"
#include "tensor/complex.hpp"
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

/// Sums products over pairs of axes. The result has the others, of `a` and then of `b`.
Tensor contract_pairs(const char* operation, const Tensor& a, const Tensor& b, const Axes& a_axes,
                      const Axes& b_axes) {
  const std::size_t a_rank = a.shape().size();
  const std::size_t b_rank = b.shape().size();
  const AxisSet summed = normalize_axes(operation, a_axes, a_rank) |
                         normalize_axes(operation, b_axes, b_rank) << a_rank;
  std::array<detail::Labels, 2> labels;
  detail::Labels output;
  for (std::size_t label = 0; label < a_rank + b_rank; ++label) {
    labels[label < a_rank ? 0 : 1].push_back(label);
    if (!has_axis(summed, label)) output.push_back(label);
  }
  for (std::size_t at = 0; at < a_axes.size(); ++at) {
    const std::size_t a_axis = normalize_axis(operation, a_axes[at], a_rank);
    const std::size_t b_axis = normalize_axis(operation, b_axes[at], b_rank);
    if (a.shape()[a_axis] != b.shape()[b_axis]) {
      fail("{}: axis {} of shape {} and axis {} of shape {} must have one extent", operation,
           a_axis, a.shape(), b_axis, b.shape());
    }
    labels[1][b_axis] = a_axis;
  }
  return detail::sum_of_products(operation, std::array{a, b}, labels, output);
}

/// Labels for vectors along `axis`, whose other axes are the last ones of a batch of this rank.
detail::Labels vector_labels(std::size_t rank, std::size_t axis, std::size_t batch_rank) {
  detail::Labels labels;
  for (std::size_t at = 0, next = batch_rank + 1 - rank; at < rank; ++at) {
    labels.push_back(at == axis ? batch_rank : next++);
  }
  return labels;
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
  if (dtype == bool_) fail(Error::Kind::type, "matmul: not defined for bool; convert with astype");
  const Shape batch = broadcast_shapes("matmul's batch axes", batch_shape(a), batch_shape(b));

  const auto row = static_cast<std::int64_t>(batch.size());
  const std::int64_t column = row + (has_rows ? 1 : 0);
  const std::int64_t inner = column + (has_columns ? 1 : 0);
  graph::Attributes labels;
  const Tensor left =
      label_batch_axes(detail::convert(a, detail::operand_dtype(a, dtype)), batch, labels);
  if (has_rows) labels.push_back(row);
  labels.push_back(inner);
  const Tensor right =
      label_batch_axes(detail::convert(b, detail::operand_dtype(b, dtype)), batch, labels);
  labels.push_back(inner);
  if (has_columns) labels.push_back(column);
  return detail::contract(left, right, labels, static_cast<std::size_t>(inner));
}

Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t count) {
  if (count < 0 || count > a.ndim() || count > b.ndim()) {
    fail("tensordot: shapes {} and {} do not each have {} axes to sum over", a.shape(), b.shape(),
         count);
  }
  Axes a_axes;
  Axes b_axes;
  for (std::int64_t axis = 0; axis < count; ++axis) {
    a_axes.push_back(axis - count);
    b_axes.push_back(axis);
  }
  return contract_pairs("tensordot", a, b, a_axes, b_axes);
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Axes& a_axes, const Axes& b_axes) {
  if (a_axes.size() != b_axes.size()) {
    fail("tensordot: axes {} and {} must pair off, one for one", a_axes, b_axes);
  }
  return contract_pairs("tensordot", a, b, a_axes, b_axes);
}

Tensor vecdot(const Tensor& a, const Tensor& b, std::int64_t axis) {
  const std::size_t a_axis = normalize_axis("vecdot", axis, a.shape().size());
  const std::size_t b_axis = normalize_axis("vecdot", axis, b.shape().size());
  if (a.shape(axis) != b.shape(axis)) {
    fail("vecdot: shapes {} and {} must have one extent along axis {}", a.shape(), b.shape(), axis);
  }
  const Shape batch =
      broadcast_shapes("vecdot's other axes", without_axes(a.shape(), axis_bit(a_axis)),
                       without_axes(b.shape(), axis_bit(b_axis)));
  detail::Labels output;
  while (output.size() < batch.size()) output.push_back(output.size());
  const std::array labels{vector_labels(a.shape().size(), a_axis, batch.size()),
                          vector_labels(b.shape().size(), b_axis, batch.size())};
  return detail::sum_of_products("vecdot", std::array{is_complex(a.dtype()) ? conj(a) : a, b},
                                 labels, output);
}

Tensor dot(const Tensor& a, const Tensor& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return contract_pairs("dot", a, b, {}, {});
  return contract_pairs("dot", a, b, -1, b.ndim() == 1 ? 0 : -2);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  return contract_pairs("outer", flatten(a), flatten(b), {}, {});
}

}  // namespace jiffy
