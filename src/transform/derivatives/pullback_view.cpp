// The gradient of a view sums over whatever it shows more than once, and adds the rest back where
// it came from.

#include <algorithm>
#include <cstdlib>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "tensor/record.hpp"
#include "transform/derivatives/pullback.hpp"

namespace jiffy::detail {
namespace {

using graph::View;

/// A cotangent, and where its elements belong in the source.
struct Placed {
  Tensor t;
  View part;

  void sum_repeats() {
    const AxisSet repeated = part.repeated_axes(t.shape());
    t = reduce(graph::Fn::add, t, repeated);
    part.drop_axes(repeated);
  }

  /// Drops the axes of extent 1, and makes those that share a source axis neighbours.
  void follow_source_order() {
    const auto walks = part.walks;
    part.walks.clear();
    View order = View::origin(walks.size());
    Shape shape;
    for (std::size_t source = 0; source < part.start.size(); ++source) {
      for (std::size_t axis = 0; axis < walks.size(); ++axis) {
        if (!walks[axis].moves() || walks[axis].axis != source) continue;
        part.walks.push_back(walks[axis]);
        shape.push_back(t.shape()[axis]);
        order.add_axis(shape.back(), axis);
      }
    }
    t = view(t, order, shape);
  }

  /// Makes two neighbours along one source axis into one axis, over the stretch that they cover.
  /// Each position of the shorter gets a row of that stretch to itself, and the rows are summed.
  void merge(std::size_t first) {
    const Shape shape = t.shape();
    const std::size_t rows = shape[first] <= shape[first + 1] ? first : first + 1;
    std::int64_t before = 0;
    std::int64_t stretch = 1;
    for (const std::size_t axis : {first, first + 1}) {
      const std::int64_t reach = part.walks[axis].step * (shape[axis] - 1);
      before += std::max<std::int64_t>(-reach, 0);
      stretch += std::abs(reach);
    }
    Shape apart = shape;
    apart[first] = shape[rows];
    apart[first + 1] = stretch;
    check_shape("a sliding window's gradient", apart);
    Shape flat = without_axes(apart, axis_bit(first));
    flat[first] *= shape[rows];

    View place = View::origin(flat.size());
    place.start[first] = before;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const bool is_merged = axis == first || axis == first + 1;
      const std::int64_t step =
          is_merged ? part.walks[axis].step + (axis == rows ? stretch : 0) : 1;
      place.add_axis(shape[axis], axis > first ? axis - 1 : axis, step);
    }
    t = reduce(graph::Fn::add, detail::reshape(fill(zeros(flat, t.dtype()), place, t), apart),
               axis_bit(first));

    part.start[part.walks[first].axis] -= before;
    part.walks[first + 1].step = 1;
    part.drop_axes(axis_bit(first));
  }

  void sum_overlaps() {
    if (!part.overlapping_axis(t.shape())) return;
    follow_source_order();
    while (const auto axis = part.overlapping_axis(t.shape())) {
      const bool with_previous = *axis > 0 && part.walks[*axis - 1].axis == part.walks[*axis].axis;
      merge(with_previous ? *axis - 1 : *axis);
    }
  }
};

}  // namespace

Tensor pull_back_view(const View& forward, const Shape& source, const Tensor& t,
                      const Tensor& total) {
  Placed placed{t, forward};
  placed.sum_repeats();
  placed.sum_overlaps();
  const auto& [summed, part] = placed;
  if (!part.covers(source, summed.shape())) {
    if (!total.has_value()) return fill(zeros(source, t.dtype()), part, summed);
    return update(total, part, view(total, part, summed.shape()) + summed);
  }
  View inverse = View::origin(part.walks.size());
  inverse.walks.resize(source.size());
  for (std::size_t axis = 0; axis < part.walks.size(); ++axis) {
    if (part.walks[axis].moves()) inverse.walks[part.walks[axis].axis] = {axis, 1};
  }
  return plus(total, view(summed, inverse, source));
}

}  // namespace jiffy::detail
