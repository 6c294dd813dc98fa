#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/view.hpp"
#include "schedule/program.hpp"

namespace jiffy::schedule {

/// Where an array's elements lie.
struct Location {
  Address address;
  Strides strides;

  Location viewed(const graph::View& view, DType dtype) const {
    return {address + view.offset(strides) * bytes_of(dtype), view.strides(strides)};
  }
};

/// Where an operand of a contraction is padding, along one axis of its array: wherever `first`,
/// plus the kernel's position times the steps, is negative or not below `count`.
struct Border {
  Strides steps;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// A kernel with its arguments, and the changes to its loops that tiling is made of.
struct Call {
  kernel::Kernel kernel;
  SmallVector<Address, 8> arguments;
  /// These follow the axes through `normalize`, and must be dropped before any other change.
  std::vector<Border> borders;

  /// Copies an array or, with `Fn::add`, adds it to what is there.
  static Call copy(const Location& to, const Location& from, Dims shape, DType dtype,
                   graph::Fn combine = graph::Fn::copy);

  /// The index of the access to this location, whose strides follow the kernel's axes.
  std::size_t access(const Location& location, DType dtype);

  /// Makes `order[i]` the axis at `i`. Axes left out must have extent 1.
  void reorder(std::span<const std::size_t> order);
  void move_axis(std::size_t from, std::size_t to);
  /// Keeps only a range of an axis.
  void restrict(std::size_t axis, std::int64_t start, std::int64_t extent);
  /// Leaves `axis` with extent `inner`, which must divide it, and adds an axis over the pieces
  /// just outside it.
  void split(std::size_t axis, std::int64_t inner);

  /// Drops axes of extent 1, puts parallel axes first and short strides last, and merges axes
  /// that every access walks as one. At least one parallel axis is left.
  void normalize();
};

}  // namespace jiffy::schedule
