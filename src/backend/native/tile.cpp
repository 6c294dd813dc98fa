#include "backend/native/tile.hpp"

#include <algorithm>
#include <bit>

namespace jiffy::native {

Tile::Tile(const kernel::Kernel& kernel) {
  for (const kernel::Axis& axis : kernel.axes) {
    const auto width = static_cast<int>(std::bit_width(static_cast<unsigned>(axis.tile - 1)));
    axes_.push_back({{}, bits_, ((Element{1} << width) - 1) << bits_});
    bits_ += width;
  }
}

Element Tile::mask(AxisSet axes) const {
  Element bits = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (has_axis(axes, axis)) bits |= axes_[axis].mask;
  }
  return bits;
}

Elements Tile::elements(AxisSet axes) const {
  struct Side {
    std::int64_t length;
    Element unit;
  };
  SmallVector<Side, 4> sides;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (!has_axis(axes, axis) || axes_[axis].mask == 0) continue;
    sides.push_back({ceil_div(axes_[axis].piece.count, step(axis)), unit(axis)});
  }
  std::ranges::sort(sides, {}, [](const Side& side) { return std::pair(side.length, side.unit); });
  Elements all{0};
  for (const Side& side : sides) {
    const std::size_t faster = all.size();
    for (Element along = 1; along < side.length; ++along) {
      for (std::size_t at = 0; at < faster; ++at) all.push_back(all[at] + along * side.unit);
    }
  }
  return all;
}

int Tile::live_lanes(Element element) const {
  const std::int64_t left =
      axes_[lane_axis_].piece.count - coordinate(element, lane_axis_) * lanes_;
  return static_cast<int>(std::min(left, lanes_));
}

std::int64_t Tile::offset(Element element, const Strides& strides) const {
  std::int64_t total = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    total += (axes_[axis].piece.start + coordinate(element, axis) * step(axis)) * strides[axis];
  }
  return total;
}

}  // namespace jiffy::native
