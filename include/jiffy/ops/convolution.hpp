#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/ops/windows.hpp"
#include "jiffy/tensor/tensor.hpp"

// Convolution and pooling, with PyTorch's layouts and arguments. An input is [batch, channels,
// length] or [batch, channels, height, width], and may go without the batch axis.

namespace jiffy {

struct ConvOptions {
  PerAxis stride = 1;
  /// Zeros at both ends. For another border, use `pad` first.
  PerAxis padding = 0;
  PerAxis dilation = 1;
  /// The channels are split into this many groups, and each is convolved by itself.
  std::int64_t groups = 1;
};

/// The weight is [out channels, in channels / groups, kernel extents...], and is not flipped. The
/// bias is [out channels], or `{}` for none.
Tensor conv1d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
              const ConvOptions& options = {});
Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
              const ConvOptions& options = {});

/// Those of the convolution that is transposed.
struct ConvTransposeOptions {
  PerAxis stride = 1;
  PerAxis padding = 0;
  /// Added to the result's extent, to choose among those that a stride makes alike.
  PerAxis output_padding = 0;
  std::int64_t groups = 1;
  PerAxis dilation = 1;
};

/// The gradient of a convolution with respect to its input. The weight is that convolution's, which
/// here is [in channels, out channels / groups, kernel extents...].
Tensor conv_transpose1d(const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias = {},
                        const ConvTransposeOptions& options = {});
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias = {},
                        const ConvTransposeOptions& options = {});

struct MaxPoolOptions {
  /// With none, it is the kernel's size.
  PerAxis stride = {};
  /// At most half the kernel's size. It holds the dtype's lowest value.
  PerAxis padding = 0;
  PerAxis dilation = 1;
  /// Keeps a last window that reaches beyond the padding.
  bool ceil_mode = false;
};

/// NaN for a window that holds one. The gradient goes to a window's first maximum alone.
Tensor max_pool1d(const Tensor& x, const PerAxis& kernel_size, const MaxPoolOptions& options = {});
Tensor max_pool2d(const Tensor& x, const PerAxis& kernel_size, const MaxPoolOptions& options = {});

struct AvgPoolOptions {
  /// With none, it is the kernel's size.
  PerAxis stride = {};
  /// Zeros, at most half the kernel's size.
  PerAxis padding = 0;
  /// Keeps a last window that reaches beyond the padding.
  bool ceil_mode = false;
  /// Whether the padding counts among the elements that are averaged.
  bool count_include_pad = true;
};

/// Integers give float32.
Tensor avg_pool1d(const Tensor& x, const PerAxis& kernel_size, const AvgPoolOptions& options = {});
Tensor avg_pool2d(const Tensor& x, const PerAxis& kernel_size, const AvgPoolOptions& options = {});

}  // namespace jiffy
