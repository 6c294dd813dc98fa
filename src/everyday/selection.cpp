#include "jiffy/everyday/selection.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/everyday/arranging.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/sorting.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/elementwise/operands.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/indexing/lookup.hpp"
#include "tensor/bundle.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// An index for each axis, from int64 positions that are in range.
std::vector<Tensor> unravelled(Tensor positions, const Shape& shape) {
  std::vector<Tensor> indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    const Tensor outer = floor_divide(positions, shape[axis]);
    indices[axis] = positions - outer * shape[axis];
    positions = outer;
  }
  if (!indices.empty()) indices.front() = positions;
  return indices;
}

/// For each axis of this shape, where the elements of `x` that are not zero lie.
std::vector<Tensor> nonzero_in(const char* operation, const Tensor& x, const Shape& shape,
                               const FixedSize& fixed) {
  const Tensor positions = everyday::positions_of(operation, x, fixed.size);
  std::vector<Tensor> indices = unravelled(positions, shape);
  if (!fixed.size) return indices;
  const Tensor fill = detail::spread_over(
      operation, detail::as_indices(operation, fixed.fill_value.value_or(0)), {shape.size()});
  for (std::size_t axis = 0; axis < indices.size(); ++axis)
    indices[axis] = where(positions == x.size(), fill(axis), indices[axis]);
  return indices;
}

/// As int64, and moved into range unless the mode is to raise.
Tensor moved_into_range(const char* operation, const Tensor& indices, std::int64_t extent,
                        IndexMode mode) {
  Tensor given = detail::as_indices(operation, indices.dtype() == bool_ || indices.size() == 0
                                                   ? astype(indices, int64)
                                                   : indices);
  if (mode == IndexMode::raise) return given;
  if (extent == 0 && given.size() > 0)
    fail(Error::Kind::index, "{}: every index is out of range for an empty axis", operation);
  return mode == IndexMode::wrap ? given % extent : maximum(minimum(given, extent - 1), 0);
}

/// Likewise, but one that is still out of range, or negative, is an error when the work runs.
Tensor label_below(const char* operation, const Tensor& indices, std::int64_t extent,
                   IndexMode mode) {
  const Tensor moved = moved_into_range(operation, indices, extent, mode);
  return mode == IndexMode::raise
             ? detail::bundled<detail::checked_labels>(operation, moved, extent)
             : moved;
}

/// `count` of the values, in the dtype of the tensor that they go into.
Tensor cycled(const char* operation, const Tensor& values, std::int64_t count, DType dtype) {
  if (values.size() == 0 && count > 0) fail("{}: there are no values to put", operation);
  const Tensor own = detail::cast(operation, values, dtype);
  return own.size() == 1 ? broadcast_to(flatten(own), {count}) : resize(own, {count});
}

}  // namespace

std::vector<Tensor> nonzero_sized(const Tensor& x, const FixedSize& fixed) {
  if (x.ndim() == 0) return nonzero(x);
  return nonzero_in("nonzero", x, x.shape(), fixed);
}

Tensor flatnonzero(const Tensor& x, const FixedSize& fixed) {
  return nonzero_in("flatnonzero", x, {x.size()}, fixed).front();
}

Tensor argwhere(const Tensor& x, const FixedSize& fixed) {
  if (x.ndim() == 0)
    return zeros({everyday::positions_of("argwhere", x, fixed.size).size(), 0}, int64);
  return stack(nonzero_in("argwhere", x, x.shape(), fixed), 1);
}

Tensor compress(const Tensor& condition, const Tensor& x, std::optional<std::int64_t> axis,
                const FixedSize& fixed) {
  const char* name = "compress";
  everyday::require_vector(name, "the condition", condition);
  const everyday::Along whole(name, x, axis);
  if (fixed.size && condition.size() > whole.extent()) {
    fail(Error::Kind::index, "{}: a condition of {} elements is longer than axis {} of shape {}",
         name, condition.size(), whole.axis, whole.x.shape());
  }
  const everyday::Along along(name, whole.part(0, std::min(condition.size(), whole.extent())),
                              whole.axis);
  return everyday::picked(name, along, everyday::positions_of(name, condition, fixed.size), fixed);
}

Tensor select(const std::vector<Tensor>& conditions, const std::vector<Tensor>& choices,
              const Tensor& otherwise) {
  if (conditions.size() != choices.size() || choices.empty()) {
    fail("select: there must be a choice for each of one or more conditions, not {} for {}",
         choices.size(), conditions.size());
  }
  std::vector<Tensor> operands = choices;
  operands.push_back(otherwise);
  const DType dtype = detail::common_dtype("select", operands);
  Tensor result = detail::cast("select", otherwise, dtype);
  for (std::size_t at = choices.size(); at-- > 0;) {
    if (conditions[at].dtype() != bool_)
      fail(Error::Kind::type, "select: a condition must be bool, not {}", conditions[at].dtype());
    detail::common_shape(
        "select", result.shape(),
        detail::common_shape("select", conditions[at].shape(), choices[at].shape()));
    result = where(conditions[at], detail::cast("select", choices[at], dtype), result);
  }
  return result;
}

Tensor choose(const Tensor& indices, const std::vector<Tensor>& choices, IndexMode mode) {
  const char* name = "choose";
  if (choices.empty()) fail("choose: there are no choices");
  const DType dtype = detail::common_dtype(name, choices);
  Shape shape = indices.shape();
  for (const Tensor& choice : choices) shape = detail::common_shape(name, shape, choice.shape());
  const Tensor chosen = label_below(name, indices, std::ssize(choices), mode);
  Tensor result = zeros(shape, dtype);
  for (std::int64_t at = 0; const Tensor& choice : choices)
    result = where(chosen == at++, detail::cast(name, choice, dtype), result);
  return result;
}

Tensor take_bounded(const Tensor& x, const Tensor& indices, std::int64_t axis, IndexMode mode) {
  const std::int64_t extent = everyday::Along("take", x, axis).extent();
  return take(x, moved_into_range("take", indices, extent, mode), axis);
}

Tensor put(const Tensor& x, const Tensor& indices, const Tensor& values, IndexMode mode) {
  const Tensor flat = flatten(x);
  const Tensor places = flatten(moved_into_range("put", indices, x.size(), mode));
  const Tensor listed = cycled("put", values, places.size(), flat.dtype());
  return jiffy::reshape(detail::scatter(graph::Fn::copy, flat, places, listed), x.shape());
}

Tensor place(const Tensor& x, const Tensor& mask, const Tensor& values) {
  if (mask.size() != x.size())
    fail("place: a mask of shape {} does not suit shape {}", mask.shape(), x.shape());
  const Tensor flat = flatten(x);
  const Tensor flags = astype(flatten(mask), bool_);
  if (values.size() == 0)
    return everyday::only_if(~flags, detail::strong(x), "place: there are no values to put");
  Tensor listed = flatten(detail::cast("place", values, flat.dtype()));
  if (values.size() > 1) listed = take(listed, (cumulative_sum(flags) - 1) % values.size());
  return jiffy::reshape(where(flags, listed, flat), x.shape());
}

Tensor fill_diagonal(const Tensor& x, const Tensor& values, bool wrap) {
  const Shape& shape = x.shape();
  if (shape.size() < 2 || (shape.size() > 2 && std::ranges::count(shape, shape[0]) != x.ndim()))
    fail("fill_diagonal: shape {} is neither a matrix nor of several equal extents", shape);
  if (x.size() == 0) return x;
  std::int64_t step = 0;
  for (const std::int64_t extent : shape) step = step * extent + 1;
  const std::int64_t count =
      wrap && shape.size() == 2 ? ceil_div(x.size(), step) : std::min(shape[0], shape[1]);
  graph::View line = graph::View::origin(1);
  line.add_axis(count, 0, step);
  const Tensor listed = cycled("fill_diagonal", values, count, x.dtype());
  return jiffy::reshape(detail::update(flatten(x), line, listed), shape);
}

Tensor ravel_multi_index(const std::vector<Tensor>& indices, const Shape& shape, IndexMode mode) {
  const char* name = "ravel_multi_index";
  check_shape(name, shape);
  if (indices.size() != shape.size())
    fail("{}: shape {} needs an index for each axis, not {} of them", name, shape, indices.size());
  Tensor positions = zeros({}, int64);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Tensor index = label_below(name, indices[axis], shape[axis], mode);
    positions = axis == 0
                    ? index
                    : detail::apply_binary(name, graph::Fn::add, positions * shape[axis], index);
  }
  return positions;
}

std::vector<Tensor> unravel_index(const Tensor& positions, const Shape& shape) {
  check_shape("unravel_index", shape);
  return unravelled(
      detail::bundled<detail::checked_labels>("unravel_index", positions, element_count(shape)),
      shape);
}

Tensor lexsort(const std::vector<Tensor>& keys, std::int64_t axis) {
  if (keys.empty()) fail("lexsort: there are no keys");
  const Shape& shape = keys.front().shape();
  normalize_axis("lexsort", axis, shape.size());
  Tensor order;
  const auto sort_by = [&](const Tensor& key) {
    if (!order.has_value()) return argsort(key, {axis});
    return take_along_axis(order, argsort(take_along_axis(key, order, axis), {axis}), axis);
  };
  for (const Tensor& key : keys) {
    if (key.shape() != shape) fail("lexsort: keys of shapes {} and {} differ", shape, key.shape());
    if (is_complex(key.dtype())) order = sort_by(imag(key));
    order = sort_by(is_complex(key.dtype()) ? real(key) : key);
  }
  return order;
}

Tensor sort_complex(const Tensor& x) {
  const Tensor ordered = is_complex(x.dtype()) ? take_along_axis(x, lexsort({x})) : sort(x);
  return astype(ordered, complex_dtype(x.dtype()));
}

}  // namespace jiffy
