#include "graph/view.hpp"

#include <cstdlib>
#include <numeric>
#include <utility>

namespace jiffy::graph {

View View::origin(std::size_t source_rank) {
  View view;
  view.start.resize(source_rank, 0);
  return view;
}

View View::identity(Dims shape) { return broadcast(shape, shape); }

View View::broadcast(Dims source, Dims result) {
  View view = origin(source.size());
  view.walks.resize(result.size() - source.size());
  for (std::size_t axis = 0; axis < source.size(); ++axis) view.add_axis(source[axis], axis);
  return view;
}

void View::drop_axes(AxisSet axes) {
  std::size_t kept = 0;
  for (std::size_t axis = 0; axis < walks.size(); ++axis) {
    if (!has_axis(axes, axis)) walks[kept++] = walks[axis];
  }
  walks.resize(kept);
}

AxisSet View::repeated_axes(Dims result) const {
  AxisSet axes = 0;
  for (std::size_t axis = 0; axis < walks.size(); ++axis) {
    if (!walks[axis].moves() && result[axis] != 1) axes |= axis_bit(axis);
  }
  return axes;
}

std::optional<std::size_t> View::overlapping_axis(Dims result) const {
  for (std::size_t axis = 0; axis < walks.size(); ++axis) {
    if (!walks[axis].moves()) continue;
    const std::int64_t step = std::abs(walks[axis].step);
    std::int64_t stretch = 0;
    for (std::size_t other = 0; other < walks.size(); ++other) {
      const std::int64_t theirs = std::abs(walks[other].step);
      if (other != axis && walks[other].axis == walks[axis].axis && theirs <= step) {
        stretch += theirs * (result[other] - 1);
      }
    }
    if (stretch >= step) return axis;
  }
  return std::nullopt;
}

bool View::covers(Dims source, Dims result) const {
  std::int64_t shown = 1;
  AxisSet walked = 0;
  for (std::size_t axis = 0; axis < walks.size(); ++axis) {
    if (!walks[axis].moves()) continue;
    if (walks[axis].step < 0 || has_axis(walked, walks[axis].axis)) return false;
    walked |= axis_bit(walks[axis].axis);
    shown *= result[axis];
  }
  return shown == element_count(source);
}

Strides View::strides(Dims source_strides) const {
  Strides result;
  for (const Walk& walk : walks) {
    result.push_back(walk.moves() ? walk.step * source_strides[walk.axis] : 0);
  }
  return result;
}

std::int64_t View::offset(Dims source_strides) const {
  std::int64_t result = 0;
  for (std::size_t axis = 0; axis < start.size(); ++axis) {
    result += start[axis] * source_strides[axis];
  }
  return result;
}

Attributes View::encode() const {
  Attributes attributes{Dims(start)};
  for (const Walk& walk : walks) {
    attributes.push_back(static_cast<std::int64_t>(walk.axis));
    attributes.push_back(walk.step);
  }
  return attributes;
}

View View::decode(Dims attributes, std::size_t source_rank) {
  View view;
  view.start.append(attributes.first(source_rank));
  for (std::size_t at = source_rank; at < attributes.size(); at += 2) {
    view.walks.push_back({static_cast<std::size_t>(attributes[at]), attributes[at + 1]});
  }
  return view;
}

bool are_disjoint(const View& a, Dims a_shape, const View& b, Dims b_shape) {
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    std::int64_t spacing = 0;
    const auto bounds = [&](const View& view, Dims shape) {
      std::pair ends(view.start[axis], view.start[axis]);
      for (std::size_t at = 0; at < shape.size(); ++at) {
        const View::Walk& walk = view.walks[at];
        if (walk.axis != axis) continue;
        (walk.step < 0 ? ends.first : ends.second) += walk.step * (shape[at] - 1);
        spacing = std::gcd(spacing, walk.step);
      }
      return ends;
    };
    const auto [a_low, a_high] = bounds(a, a_shape);
    const auto [b_low, b_high] = bounds(b, b_shape);
    if (a_high < b_low || b_high < a_low || (spacing != 0 && (a_low - b_low) % spacing != 0))
      return true;
  }
  return false;
}

View compose(const View& outer, const View& inner) {
  View view;
  view.start = inner.start;
  for (std::size_t axis = 0; axis < inner.walks.size(); ++axis) {
    const View::Walk& walk = inner.walks[axis];
    if (walk.moves()) view.start[walk.axis] += walk.step * outer.start[axis];
  }
  for (const View::Walk& walk : outer.walks) {
    const View::Walk next = walk.moves() ? inner.walks[walk.axis] : View::Walk{};
    view.walks.push_back({next.axis, next.step * walk.step});
  }
  return view;
}

}  // namespace jiffy::graph
