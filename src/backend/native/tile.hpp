#pragma once

#include <cstddef>
#include <cstdint>

#include "kernel/kernel.hpp"

namespace jiffy::native {

/// One vector of a register tile: its coordinate along each tiled axis, in bit fields.
using Element = std::uint32_t;
using Elements = SmallVector<Element, 16>;

/// The part of a kernel's loops that is being written out: along each axis, where it starts,
/// relative to the cursors, and how many positions it has.
class Tile {
 public:
  explicit Tile(const kernel::Kernel& kernel);

  struct Piece {
    std::int64_t start = 0;
    std::int64_t count = 1;
  };
  Piece& piece(std::size_t axis) { return axes_[axis].piece; }
  const Piece& piece(std::size_t axis) const { return axes_[axis].piece; }

  /// Makes vectors of `lanes` positions along an axis.
  void set_lanes(std::size_t axis, std::int64_t lanes) {
    lane_axis_ = axis;
    lanes_ = lanes;
  }
  std::size_t lane_axis() const { return lane_axis_; }
  std::int64_t lanes() const { return lanes_; }

  /// Every Element is below this.
  std::size_t element_limit() const { return std::size_t{1} << bits_; }
  /// The bits that tell elements apart along these axes.
  Element mask(AxisSet axes) const;
  Element unit(std::size_t axis) const { return Element{1} << axes_[axis].shift; }
  std::int64_t coordinate(Element element, std::size_t axis) const {
    return (element & axes_[axis].mask) >> axes_[axis].shift;
  }

  /// The piece's elements over these axes. The shortest side varies fastest, so that the fewest
  /// values are held while the others stream past.
  Elements elements(AxisSet axes) const;
  /// How many of an element's lanes are inside the piece.
  int live_lanes(Element element) const;
  /// Where an element starts in an access, in its own elements.
  std::int64_t offset(Element element, const Strides& strides) const;

 private:
  struct AxisState {
    Piece piece;
    int shift;
    Element mask;
  };

  std::int64_t step(std::size_t axis) const { return axis == lane_axis_ ? lanes_ : 1; }

  SmallVector<AxisState, 6> axes_;
  int bits_ = 0;
  std::size_t lane_axis_ = 0;
  std::int64_t lanes_ = 1;
};

}  // namespace jiffy::native
