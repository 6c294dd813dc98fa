#pragma once

#include "onnx/operators/axes.hpp"
#include "onnx/running/call.hpp"

// What convolution and pooling share.

namespace jiffy::onnx {

/// How a window slides over an image. Each list has an item for each of the image's axes.
struct Sliding {
  Integers kernel;
  Integers strides;
  Integers dilations;
  Borders borders;

  /// From the attributes, with the borders that `pads` gives.
  Sliding(const Call& call, Integers kernel_extents);
  /// The same over an image of these extents, which decide the borders for an `auto_pad`.
  Sliding(const Call& call, Integers kernel_extents, const Integers& extents);

  /// From the window's first element to its last, inclusive.
  std::int64_t reach(std::size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }

  /// [..., positions..., kernel...], of an image that has its borders already.
  Tensor windows_of(const Tensor& x) const;
  /// The last axes of that.
  Integers kernel_axes() const { return axes_between(-std::ssize(kernel), 0); }
};

/// An attribute that has `count` numbers, none below `least`. That is also each one's default.
Integers per_axis(const Call& call, std::string_view name, std::size_t count, std::int64_t least);

/// "NOTSET", "VALID", "SAME_UPPER" or "SAME_LOWER".
std::string_view automatic_padding(const Call& call);
/// The borders before and after. With `is_upper`, the one after takes an odd element.
PadWidth::Pair halves_of(std::int64_t total, bool is_upper);

/// The node's convolution, of these tensors.
Tensor convolved(const Call& call, const Tensor& x, const Tensor& weight,
                 const std::optional<Tensor>& bias);

inline constexpr std::string_view kConvolutionAttributes =
    "auto_pad dilations group kernel_shape pads strides";

}  // namespace jiffy::onnx
