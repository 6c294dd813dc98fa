#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/dims.hpp"

namespace jiffy::graph {

/// A primitive's numbers that are neither its inputs nor its shape.
using Attributes = SmallVector<std::int64_t, 10>;

/// Where each position of a result lies in a source. One view covers any mix of slicing, flipping,
/// transposing, broadcasting, sliding windows and adding or dropping axes, and a view of a view is
/// a view.
struct View {
  /// How the source's position moves along one of the result's axes.
  struct Walk {
    /// The source's axis. Walks that share one add up.
    std::size_t axis = 0;
    /// 0, with axis 0, where the result repeats an element or has extent 1.
    std::int64_t step = 0;

    bool moves() const { return step != 0; }
    bool operator==(const Walk&) const = default;
  };

  /// For each source axis, where the result's first element lies.
  SmallVector<std::int64_t, 4> start;
  /// One for each axis of the result.
  SmallVector<Walk, 4> walks;

  /// A view of a source's first element, to which `add_axis` adds.
  static View origin(std::size_t source_rank);
  static View identity(Dims shape);
  /// NumPy's broadcasting, from the last axis.
  static View broadcast(Dims source, Dims result);

  /// Appends a result axis of this extent.
  void add_axis(std::int64_t extent, std::size_t source_axis, std::int64_t step = 1) {
    walks.push_back(extent == 1 || step == 0 ? Walk{} : Walk{source_axis, step});
  }

  /// Keeps only the first position along some of the result's axes.
  void drop_axes(AxisSet axes);

  /// The result's axes along which an element is repeated.
  AxisSet repeated_axes(Dims result) const;
  /// The result's axis, if any, whose steps are shorter than the stretch that others cover along
  /// the same source axis. Without one, only a repeated axis can show an element twice.
  std::optional<std::size_t> overlapping_axis(Dims result) const;
  /// Whether every element of the source appears, with no axis reversed or shared.
  bool covers(Dims source, Dims result) const;

  /// The result's strides, and the offset of its first element, given the source's strides.
  Strides strides(Dims source_strides) const;
  std::int64_t offset(Dims source_strides) const;

  Attributes encode() const;
  static View decode(Dims attributes, std::size_t source_rank);

  bool operator==(const View&) const = default;
};

/// Whether two views of one source, with results of these shapes, plainly share no element.
bool are_disjoint(const View& a, Dims a_shape, const View& b, Dims b_shape);

/// The view from `outer`'s result straight to `inner`'s source.
View compose(const View& outer, const View& inner);

}  // namespace jiffy::graph
