// Joining tensors, and taking them apart.

#include "ops/shapes/joining.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// A broadcast can have more slices than memory has room for handles.
constexpr std::int64_t kMaxParts = std::int64_t{1} << 24;

template <class Part>
std::vector<Tensor> list_parts(const char* operation, std::int64_t count, Part part) {
  if (count > kMaxParts) fail("{}: {} parts are more than 2^24; use scan", operation, count);
  std::vector<Tensor> parts;
  parts.reserve(static_cast<std::size_t>(count));
  for (std::int64_t at = 0; at < count; ++at) parts.push_back(part(at));
  return parts;
}

Tensor roll_along(const Tensor& x, std::size_t axis, std::int64_t shift) {
  const std::int64_t extent = x.shape()[axis];
  const std::int64_t wrapped = extent == 0 ? 0 : (shift % extent + extent) % extent;
  if (wrapped == 0) return x;
  return detail::join("roll",
                      {detail::range_along(x, axis, extent - wrapped, wrapped),
                       detail::range_along(x, axis, 0, extent - wrapped)},
                      axis);
}

}  // namespace

Tensor detail::join(const char* operation, const std::vector<Tensor>& parts, std::size_t axis) {
  const Shape& first = parts.front().shape();
  Shape shape = first;
  shape[axis] = 0;
  for (const Tensor& part : parts) {
    if (part.shape().size() != first.size() ||
        without_axes(part.shape(), axis_bit(axis)) != without_axes(first, axis_bit(axis))) {
      fail("{}: shapes {} and {} may differ only along axis {}", operation, first, part.shape(),
           axis);
    }
    shape[axis] += part.shape()[axis];
    check_shape(operation, shape);
  }
  const DType dtype = common_dtype(operation, parts);
  if (parts.size() == 1) return parts.front();
  Tensor result = zeros(shape, dtype);
  std::int64_t start = 0;
  for (const Tensor& part : parts) {
    graph::View place = graph::View::identity(part.shape());
    place.start[axis] = start;
    start += part.shape()[axis];
    result = fill(result, place, convert(part, dtype));
  }
  return result;
}

Tensor concat(const std::vector<Tensor>& tensors, std::optional<std::int64_t> axis) {
  if (tensors.empty()) fail("concat: there are no tensors to join");
  if (axis) {
    const std::size_t rank = tensors.front().shape().size();
    return detail::join("concat", tensors, normalize_axis("concat", *axis, rank));
  }
  const DType dtype = detail::common_dtype("concat", tensors);
  std::vector<Tensor> parts = tensors;
  for (Tensor& part : parts) part = flatten(detail::cast("concat", part, dtype));
  return detail::join("concat", parts, 0);
}

Tensor stack(const std::vector<Tensor>& tensors, std::int64_t axis) {
  if (tensors.empty()) fail("stack: there are no tensors to join");
  const Shape& shape = tensors.front().shape();
  Shape stacked = shape;
  stacked.push_back(std::ssize(tensors));
  check_shape("stack", stacked);
  const std::size_t along = normalize_axis("stack", axis, shape.size() + 1);
  const DType dtype = detail::common_dtype("stack", tensors);
  std::vector<Tensor> parts = tensors;
  for (Tensor& part : parts) {
    if (part.shape() != shape) fail("stack: shapes {} and {} differ", shape, part.shape());
    part = expand_dims(detail::cast("stack", part, dtype), along);
  }
  return detail::join("stack", parts, along);
}

std::vector<Tensor> unstack(const Tensor& x, std::int64_t axis) {
  const std::size_t along = normalize_axis("unstack", axis, x.shape().size());
  return list_parts("unstack", x.shape()[along],
                    [&](std::int64_t at) { return detail::position_along(x, along, at); });
}

std::vector<Tensor> split(const Tensor& x, std::int64_t sections, std::int64_t axis) {
  const std::size_t along = normalize_axis("split", axis, x.shape().size());
  if (sections < 1 || x.shape()[along] % sections != 0) {
    fail("split: axis {} of shape {} does not make {} equal parts; list the positions to cut at",
         along, x.shape(), sections);
  }
  const std::int64_t each = x.shape()[along] / sections;
  return list_parts("split", sections, [&](std::int64_t at) {
    return detail::range_along(x, along, at * each, each);
  });
}

std::vector<Tensor> split(const Tensor& x, const std::vector<std::int64_t>& cuts,
                          std::int64_t axis) {
  const std::size_t along = normalize_axis("split", axis, x.shape().size());
  const std::int64_t extent = x.shape()[along];
  const auto boundary = [&](std::int64_t at) -> std::int64_t {
    if (at == 0) return 0;
    if (at > std::ssize(cuts)) return extent;
    const std::int64_t cut = cuts[static_cast<std::size_t>(at - 1)];
    return std::clamp<std::int64_t>(cut < 0 ? cut + extent : cut, 0, extent);
  };
  return list_parts("split", std::ssize(cuts) + 1, [&](std::int64_t at) {
    const std::int64_t start = boundary(at);
    return detail::range_along(x, along, start, std::max(boundary(at + 1), start) - start);
  });
}

Tensor roll(const Tensor& x, const Axes& shifts, const OptionalAxes& axes) {
  if (!axes.has_value()) {
    if (shifts.size() != 1) fail("roll: shifts {} need as many axes", shifts);
    return detail::reshape(roll_along(flatten(x), 0, shifts[0]), x.shape());
  }
  const Axes& rolled = axes.value();
  if (shifts.size() != 1 && shifts.size() != rolled.size()) {
    fail("roll: shifts {} do not match axes {}; give one shift, or one for each", shifts, rolled);
  }
  Tensor result = detail::strong(x);
  for (std::size_t at = 0; at < rolled.size(); ++at) {
    const std::size_t axis = normalize_axis("roll", rolled[at], x.shape().size());
    result = roll_along(result, axis, shifts[shifts.size() == 1 ? 0 : at]);
  }
  return result;
}

}  // namespace jiffy
