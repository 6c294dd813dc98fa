#include "jiffy/everyday/arranging.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/everyday/statistics.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/ops/sorting.hpp"
#include "jiffy/tensor/handle.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/indexing/lookup.hpp"
#include "ops/shapes/joining.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy {
namespace {

using everyday::Along;

/// Joins the tensors once each is `shaped`: along an axis, or along their last if they lack it.
Tensor joined_as(const char* operation, std::vector<Tensor> parts, Tensor (*shaped)(const Tensor&),
                 std::size_t axis) {
  if (parts.empty()) fail("{}: there are no tensors to join", operation);
  const DType dtype = detail::common_dtype(operation, parts);
  for (Tensor& part : parts) part = shaped(detail::cast(operation, part, dtype));
  return detail::join(operation, parts, std::min(axis, parts.front().shape().size() - 1));
}

Tensor as_columns(const Tensor& x) { return x.ndim() < 2 ? jiffy::reshape(x, {x.size(), 1}) : x; }

/// A single position that is not traced, counted from the front. It must be below `limit`.
std::int64_t known_position(const char* operation, const Tensor& position, const Along& along,
                            std::int64_t limit) {
  const auto given = position.item<std::int64_t>();
  if (given >= -along.extent() && given < limit) return given < 0 ? given + along.extent() : given;
  fail(Error::Kind::index, "{}: position {} is out of range for axis {} of shape {}", operation,
       given, along.axis, along.x.shape());
}

/// What a border of this width holds at one end of an axis.
Tensor border_at(const Along& along, bool is_start, std::int64_t width, Border border,
                 const Tensor& end_value) {
  const std::int64_t axis = along.signed_axis();
  const std::int64_t extent = along.extent();
  const DType dtype = along.x.dtype();
  const auto repeated = [&](const Tensor& statistic) {
    return broadcast_to(astype(is_inexact(dtype) ? statistic : round(statistic), dtype),
                        along.shape_with(width));
  };
  const Tensor exact = is_inexact(dtype) ? along.x : astype(along.x, float64);
  switch (border) {
    case Border::maximum: return repeated(max(along.x, axis, true));
    case Border::minimum: return repeated(min(along.x, axis, true));
    case Border::mean: return repeated(mean(exact, axis, true));
    case Border::median: return repeated(median(exact, axis, true));
    case Border::linear_ramp: {
      const Tensor edge =
          detail::widened(detail::range_along(exact, along.axis, is_start ? 0 : extent - 1, 1));
      const Tensor steps = detail::laid_along(arange(width, real_dtype(edge.dtype())), along.axis,
                                              edge.shape().size());
      const Tensor ramp = steps * ((edge - end_value) / width) + end_value;
      return astype(flip(is_integer(dtype) ? floor(ramp) : ramp, is_start ? Axes{} : Axes{axis}),
                    dtype);
    }
    case Border::symmetric: break;
  }
  if (width <= extent)
    return flip(along.part(is_start ? 0 : extent - width, is_start ? width : extent), axis);
  const Tensor phases =
      (is_start ? arange(-width, 0) : arange(extent, extent + width)) % (2 * extent);
  return take(along.x, minimum(phases, 2 * extent - 1 - phases), axis);
}

}  // namespace

Tensor atleast_1d(const Tensor& x) { return x.ndim() < 1 ? jiffy::reshape(x, {1}) : x; }
Tensor atleast_2d(const Tensor& x) { return x.ndim() < 2 ? jiffy::reshape(x, {1, x.size()}) : x; }
Tensor atleast_3d(const Tensor& x) { return x.ndim() < 3 ? expand_dims(atleast_2d(x), -1) : x; }

Tensor hstack(const std::vector<Tensor>& tensors) {
  return joined_as("hstack", tensors, atleast_1d, 1);
}
Tensor vstack(const std::vector<Tensor>& tensors) {
  return joined_as("vstack", tensors, atleast_2d, 0);
}
Tensor dstack(const std::vector<Tensor>& tensors) {
  return joined_as("dstack", tensors, atleast_3d, 2);
}
Tensor column_stack(const std::vector<Tensor>& tensors) {
  return joined_as("column_stack", tensors, as_columns, 1);
}

std::vector<Tensor> array_split(const Tensor& x, std::int64_t sections, std::int64_t axis) {
  constexpr std::int64_t kMaxSections = std::int64_t{1} << 24;
  const std::int64_t extent = Along("array_split", x, axis).extent();
  if (sections < 1 || sections > kMaxSections)
    fail("array_split: there must be from 1 to 2^24 parts, not {}", sections);
  std::vector<std::int64_t> cuts;
  cuts.reserve(static_cast<std::size_t>(sections));
  for (std::int64_t at = 1; at < sections; ++at)
    cuts.push_back(at * (extent / sections) + std::min(at, extent % sections));
  return split(x, cuts, axis);
}

Tensor insert(const Tensor& x, const Tensor& positions, const Tensor& values,
              std::optional<std::int64_t> axis) {
  const char* name = "insert";
  const Along along(name, x, axis);
  if (positions.ndim() > 1) everyday::require_vector(name, "the positions", positions);
  const Tensor given = positions.dtype() == bool_ ? detail::flat_positions(name, positions)
                                                  : detail::as_indices(name, positions);
  Tensor added = detail::cast(name, values, along.x.dtype());
  std::int64_t count = given.size();
  if (count == 1) {
    while (added.ndim() < along.x.ndim()) added = expand_dims(added, 0);
    if (given.ndim() == 0) added = detail::move_axes(added, 0, along.axis);
    count = added.shape()[along.axis];
  }
  added = detail::spread_over(name, added, along.shape_with(count));
  const std::int64_t extent = along.extent();
  if (given.size() == 1 && !detail::is_traced(given)) {
    const std::int64_t at = known_position(name, given, along, extent + 1);
    return detail::join(name, {along.part(0, at), added, along.part(at, extent)}, along.axis);
  }
  // Each new slice moves on by the number of those before it, and the old ones fill the gaps.
  const Tensor places = broadcast_to(
      detail::checked_labels(name, where(given < 0, given + extent, given), extent + 1), {count});
  const Tensor targets = places + argsort(argsort(places));
  const Tensor is_gap = put_along_axis(ones({extent + count}, bool_), targets, false);
  const Tensor gaps = everyday::positions_of(
      name, is_gap, detail::is_traced(is_gap) ? std::optional(extent) : std::nullopt);
  const auto moved = [&](const Tensor& base, const Tensor& to, const Tensor& slices) {
    return detail::scatter(graph::Fn::copy, base, to, slices, {along.axis});
  };
  return moved(moved(zeros(along.shape_with(extent + count), added.dtype()), gaps, along.x),
               targets, added);
}

Tensor erase(const Tensor& x, const Tensor& positions, std::optional<std::int64_t> axis) {
  const char* name = "delete";
  const Along along(name, x, axis);
  const std::int64_t extent = along.extent();
  const auto kept = [&] {
    detail::require_known(name, positions);
    Tensor sources;
    {
      // Inside a branch, even work on known values would be traced.
      const detail::OutsideTraces outside;
      sources = detail::flat_positions(
          name, positions.dtype() == bool_
                    ? ~positions
                    : put_along_axis(ones({extent}, bool_),
                                     flatten(detail::as_indices(name, positions)), false));
    }
    return detail::gather(along.x, sources, {along.axis});
  };
  if (positions.dtype() == bool_) {
    if (positions.shape() == Shape{extent}) return kept();
    fail("{}: a mask of shape {} does not suit an axis of extent {}", name, positions.shape(),
         extent);
  }
  const Tensor given = flatten(detail::as_indices(name, positions));
  if (given.size() != 1) return kept();
  if (!detail::is_traced(given) || extent == 0) {
    const std::int64_t at = known_position(name, extent == 0 ? 0 : given, along, extent);
    return detail::join(name, {along.part(0, at), along.part(at + 1, extent)}, along.axis);
  }
  const Tensor steps = arange(extent - 1);
  const Tensor sources = where(steps < detail::checked_indices(given, extent), steps, steps + 1);
  return detail::gather(along.x, sources, {along.axis});
}

Tensor repeat_sized(const Tensor& x, const Tensor& repeats, std::optional<std::int64_t> axis,
                    std::int64_t length) {
  const char* name = "repeat";
  const Along along(name, x, axis);
  check_shape(name, {length});
  const Tensor counts =
      detail::spread_over(name, detail::as_indices(name, repeats), {along.extent()});
  const Tensor ends =
      everyday::only_if(counts >= 0, cumulative_sum(counts), "repeat: a count cannot be negative");
  const Tensor sources = searchsorted(ends, arange(length), {.side = Side::right});
  return detail::gather(along.x, minimum(sources, along.extent() - 1), {along.axis});
}

Tensor trim_zeros(const Tensor& x, Ends ends, const OptionalAxes& axes) {
  const char* name = "trim_zeros";
  detail::require_known(name, x);
  const std::size_t rank = x.shape().size();
  const AxisSet trimmed =
      axes.has_value() ? normalize_axes(name, axes.value(), rank) : all_axes(rank);
  Tensor result = x;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (!has_axis(trimmed, axis)) continue;
    const std::vector<std::uint8_t> used =
        detail::reduce(graph::Fn::maximum, astype(x, bool_), all_axes(rank) & ~axis_bit(axis))
            .to_vector<std::uint8_t>();
    const std::int64_t first = std::ranges::find(used, 1) - used.begin();
    const std::int64_t last = used.rend() - std::ranges::find(used.rbegin(), used.rend(), 1);
    const std::int64_t start = ends == Ends::back ? 0 : first;
    const std::int64_t stop = ends == Ends::front ? std::ssize(used) : std::max(last, start);
    result = detail::range_along(result, axis, start, stop - start);
  }
  return result;
}

Tensor resize(const Tensor& x, const Shape& shape) {
  check_shape("resize", shape);
  const Tensor flat = flatten(x);
  const std::int64_t count = element_count(shape);
  if (flat.size() == 0 || count == 0) return zeros(shape, flat.dtype());
  const Tensor enough = count <= flat.size() ? flat : tile(flat, {ceil_div(count, flat.size())});
  return jiffy::reshape(detail::range_along(enough, 0, 0, count), shape);
}

Tensor rot90(const Tensor& x, std::int64_t turns, const Axes& axes) {
  if (axes.size() != 2) fail("rot90: it turns in two axes, not {}", axes);
  normalize_axes("rot90", axes, x.shape().size());
  if (turns % 2 == 0) return turns % 4 == 0 ? x : flip(x, axes);
  return swapaxes(flip(x, axes[(turns & 3) == 1 ? 1 : 0]), axes[0], axes[1]);
}

Tensor pad(const Tensor& x, const PadWidth& pad_width, Border border, const Tensor& end_value) {
  // This refuses bad widths and empty axes.
  pad(zeros(x.shape(), bool_), pad_width, {.mode = PadMode::edge});
  if (end_value.ndim() != 0) fail("pad: end_value must be a scalar, not {}", end_value.shape());
  const detail::AuxiliaryScope auxiliary(!is_inexact(x.dtype()));
  Tensor result = detail::strong(x);
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    const auto [before, after] = pad_width.pairs[pad_width.pairs.size() == 1 ? 0 : axis];
    const Along along("pad", result, axis);
    std::vector parts{along.x};
    if (before > 0) parts.insert(parts.begin(), border_at(along, true, before, border, end_value));
    if (after > 0) parts.push_back(border_at(along, false, after, border, end_value));
    result = detail::join("pad", parts, axis);
  }
  return result;
}

}  // namespace jiffy
