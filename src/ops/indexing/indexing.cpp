#include "jiffy/ops/indexing.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/indexing/lookup.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// The row-major position in `x` of each element that `indices` name along an axis.
Tensor positions_along(const char* operation, const Tensor& x, const Tensor& indices,
                       std::int64_t axis) {
  const Shape& shape = x.shape();
  const std::size_t along = normalize_axis(operation, axis, shape.size());
  const auto mismatch = [&] {
    fail("{}: shapes {} and {} must have the same rank, and broadcast along all axes but {}",
         operation, shape, indices.shape(), along);
  };
  if (indices.shape().size() != shape.size()) mismatch();
  Tensor positions = detail::as_indices(operation, indices);
  if (shape.size() == 1) return positions;

  const Strides strides = row_major(shape);
  positions = detail::checked_indices(positions, shape[along]);
  if (strides[along] > 1) positions *= strides[along];
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other == along || shape[other] == 1) continue;
    if (indices.shape()[other] != shape[other] && indices.shape()[other] != 1) mismatch();
    const Tensor offsets = detail::iota(shape[other], int64) * strides[other];
    positions += detail::laid_along(offsets, other, shape.size());
  }
  return positions;
}

graph::Fn function_of(Combine combine) {
  switch (combine) {
    case Combine::add: return graph::Fn::add;
    case Combine::max: return graph::Fn::maximum;
    case Combine::min: return graph::Fn::minimum;
    case Combine::set: break;
  }
  return graph::Fn::copy;
}

}  // namespace

Tensor take(const Tensor& x, const Tensor& indices, std::int64_t axis) {
  const std::size_t along = normalize_axis("take", axis, x.shape().size());
  return detail::gather(x, detail::as_indices("take", indices), {along});
}

Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis) {
  const Tensor positions = positions_along("take_along_axis", x, indices, axis);
  return detail::gather(detail::reshape(x, {x.size()}), positions);
}

Tensor put_along_axis(const Tensor& x, const Tensor& indices, const Tensor& values,
                      std::int64_t axis, Combine combine) {
  const char* name = "put_along_axis";
  if (combine == Combine::add && x.dtype() == bool_) {
    fail(Error::Kind::type, "{}: adding is not defined for bool; convert with astype", name);
  }
  const Tensor positions = positions_along(name, x, indices, axis);
  const Tensor listed =
      detail::spread_over(name, detail::storable(name, values, x), positions.shape());
  const Tensor flat = detail::reshape(x, {x.size()});
  return detail::reshape(detail::scatter(function_of(combine), flat, positions, listed), x.shape());
}

std::vector<Tensor> nonzero(const Tensor& x) {
  if (x.ndim() == 0) fail("nonzero: a scalar has no axes to give positions along; reshape it");
  const Tensor flat = detail::flat_positions("nonzero", x);
  if (x.ndim() == 1 || flat.size() == 0) return std::vector(x.shape().size(), flat);
  std::vector<Tensor> positions(x.shape().size());
  for (Tensor& along : positions) along = detail::make_blank(flat.shape(), int64);
  const auto integers_of = [](const Tensor& list) {
    return reinterpret_cast<std::int64_t*>(detail::node_of(list).value.data);
  };
  const std::int64_t* given = integers_of(flat);
  const std::int64_t count = flat.size();
  const std::int64_t width = x.shape(-1);
  std::int64_t* columns = integers_of(positions.back());
  // They are in order, so only each row takes divisions.
  for (std::int64_t at = 0; at < count;) {
    const std::int64_t first = at;
    std::int64_t row = given[at] / width;
    for (const std::int64_t start = row * width; at < count && given[at] < start + width; ++at)
      columns[at] = given[at] - start;
    for (std::size_t axis = positions.size() - 1; axis-- > 0; row /= x.shape()[axis])
      std::fill_n(integers_of(positions[axis]) + first, at - first, row % x.shape()[axis]);
  }
  return positions;
}

Tensor detail::checked_labels(const char* operation, const Tensor& labels, std::int64_t count) {
  return checked_indices(as_indices(operation, labels), count, {.wraps = false});
}

Tensor one_hot(const Tensor& labels, std::int64_t classes, DType dtype) {
  if (classes < 1) fail("one_hot: there must be at least one class, not {}", classes);
  const Tensor all = arange(classes, classes <= INT32_MAX ? int32 : int64);
  const Tensor checked = detail::checked_labels("one_hot", labels, classes);
  return astype(expand_dims(astype(checked, all.dtype()), -1) == all, dtype);
}

}  // namespace jiffy
