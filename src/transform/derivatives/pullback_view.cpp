// The gradient of a view sums over whatever it shows more than once, and adds the rest back where
// it came from.

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "ops/windows/overlap.hpp"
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

  /// The axes along which `t` is known to repeat its elements, as the cotangent of a sum does.
  AxisSet known_repeats() const {
    const Node& node = node_of(t);
    if (node.is_ready() || node.primitive.op != graph::Op::view) return 0;
    const Dims attributes = node.primitive.attributes;
    return View::decode(attributes, attributes.size() - 2 * node.shape.size())
        .repeated_axes(node.shape);
  }

  /// Makes pairs of axes that share an axis of the source into one each, over the stretch that they
  /// cover. One along which `t` repeats, or else the shorter, is taken for a window's taps.
  void merge_pairs() {
    const Shape shape = t.shape();
    SmallVector<std::size_t, 4> taps;
    SmallVector<std::size_t, 4> positions;
    std::vector<Slide> slides;
    AxisSet merged = 0;
    for (std::size_t source = 0; source < part.start.size(); ++source) {
      SmallVector<std::size_t, 4> along;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (part.walks[axis].moves() && part.walks[axis].axis == source) along.push_back(axis);
      }
      if (along.size() < 2) continue;
      if (shape[along[0]] < shape[along[1]] && !has_axis(known_repeats(), along[1]))
        std::swap(along[0], along[1]);
      positions.push_back(along[0]);
      taps.push_back(along[1]);
      merged |= axis_bit(along[0]) | axis_bit(along[1]);
      slides.push_back({source, shape[along[1]], std::abs(part.walks[along[0]].step),
                        std::abs(part.walks[along[1]].step)});
    }

    View order = View::origin(shape.size());
    Shape ordered;
    const auto add = [&](std::size_t axis, std::int64_t extent) {
      const View::Walk& walk = part.walks[axis];
      const bool is_reversed = has_axis(merged, axis) && walk.step < 0;
      if (is_reversed) part.start[walk.axis] += walk.step * (shape[axis] - 1);
      order.start[axis] = is_reversed ? extent - 1 : 0;
      order.add_axis(extent, axis, is_reversed ? -1 : 1);
      ordered.push_back(extent);
    };
    AxisSet dropped = merged;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) dropped |= axis_bit(axis);
      if (!has_axis(dropped, axis)) add(axis, shape[axis]);
    }
    const bool are_taps_alike = std::ranges::all_of(
        taps, [&](std::size_t axis) { return has_axis(known_repeats(), axis); });
    for (const std::size_t axis : taps) add(axis, are_taps_alike ? 1 : shape[axis]);
    for (const std::size_t axis : positions) add(axis, shape[axis]);
    t = overlap_add(view(t, order, ordered), slides);
    part.drop_axes(dropped);
    for (const Slide& slide : slides) part.walks.push_back({slide.axis, 1});
  }
};

}  // namespace

Tensor pull_back_view(const View& forward, const Shape& source, const Tensor& t,
                      const Tensor& total) {
  Placed placed{t, forward};
  placed.sum_repeats();
  while (placed.part.overlapping_axis(placed.t.shape())) placed.merge_pairs();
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
