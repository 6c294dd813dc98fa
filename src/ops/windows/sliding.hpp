#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/dims.hpp"
#include "jiffy/ops/windows.hpp"

// What padding, windows, convolution and pooling share. Each `operation` is the name for errors.

namespace jiffy::detail {

/// How a window slides along one axis.
struct Slide {
  std::size_t axis = 0;
  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  /// The widths of the border.
  std::int64_t before = 0;
  std::int64_t after = 0;

  /// From the window's first element to its last, inclusive.
  std::int64_t reach() const;
};

/// The extent that `count` elements cover, `step` apart. One too large for any tensor is capped, so
/// that a few may be added without overflow.
std::int64_t stretched(std::int64_t count, std::int64_t step);

/// One of an option's numbers for each of `count` axes. Throws if any is below `least`, or huge.
PerAxis for_each_axis(const char* operation, const char* option, Dims given, std::size_t count,
                      std::int64_t least);

/// Along the last axes of `x`, one for each of the window's sizes, with the options checked.
std::vector<Slide> slides_of(const char* operation, const Tensor& x, Dims sizes, Dims stride,
                             Dims dilation, Dims padding);

/// Throws unless `x` is [channels, extents...] or a batch of those, with `count` extents.
void check_image(const char* operation, const Tensor& x, std::size_t count);

/// Throws unless each window fits in `x` with its border.
void check_windows_fit(const char* operation, const Tensor& x, std::span<const Slide> slides);

/// `x` with the slides' borders.
Tensor padded(const char* operation, const Tensor& x, std::span<const Slide> slides,
              const PadOptions& border = {});

/// The view that `sliding_window_view` gives, of a tensor that has its border already.
Tensor windows_of(const char* operation, const Tensor& x, std::span<const Slide> slides);

/// As `adaptive_avg_pool2d`, along `count` axes.
Tensor adaptive_avg_pool(const char* operation, std::size_t count, const Tensor& x,
                         const PerAxis& output_size);

}  // namespace jiffy::detail
