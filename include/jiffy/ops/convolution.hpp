#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "jiffy/ops/windows.hpp"
#include "jiffy/tensor/tree.hpp"

// Convolution and pooling, with PyTorch's layouts and arguments. An input is [batch, channels,
// extents...], and may go without the batch axis.

namespace jiffy {

/// How many zeros go at both ends of each axis; or "valid" for none; or "same" for as many as give
/// the result the input's extents, divided by the stride and rounded up. An odd one goes last.
struct Padding {
  template <detail::Integer First, detail::Integer... Rest>
  Padding(First first, Rest... rest) : widths(std::in_place, first, rest...) {}
  template <detail::Integer T>
  Padding(const std::vector<T>& each) : widths(each) {}
  Padding(const PerAxis& each) : widths(each) {}
  Padding(const char* name) : Padding(std::string_view(name)) {}
  explicit Padding(std::string_view name);

  /// None for "same".
  std::optional<PerAxis> widths;

  template <class Self, class V>
  static void jiffy_walk(Self& self, V& visitor, bool /*frozen*/) {
    self.widths ? detail::walk(*self.widths, visitor) : detail::walk_text("same", visitor);
  }
};

struct ConvOptions {
  PerAxis stride = 1;
  /// For another border, use `pad` first.
  Padding padding = 0;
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
Tensor conv3d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
              const ConvOptions& options = {});
/// Along as many axes as the weight has kernel extents.
Tensor conv_nd(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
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
Tensor conv_transpose3d(const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias = {},
                        const ConvTransposeOptions& options = {});
Tensor conv_transpose_nd(const Tensor& x, const Tensor& weight,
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
Tensor max_pool3d(const Tensor& x, const PerAxis& kernel_size, const MaxPoolOptions& options = {});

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
Tensor avg_pool3d(const Tensor& x, const PerAxis& kernel_size, const AvgPoolOptions& options = {});

/// Pools to a given size. Of `m` windows over `n` elements, window `i` holds all that the range
/// from `i * n / m` to `(i + 1) * n / m` touches.
Tensor adaptive_max_pool1d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_max_pool2d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_max_pool3d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_avg_pool1d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_avg_pool2d(const Tensor& x, const PerAxis& output_size);
Tensor adaptive_avg_pool3d(const Tensor& x, const PerAxis& output_size);

enum class Interpolation : std::uint8_t {
  /// The element in which a result's element starts.
  nearest,
  /// The element in which its centre lies.
  nearest_exact,
  /// Along every axis, so it is also PyTorch's "bilinear" and "trilinear".
  linear,
  /// Keys's kernel, with a = -0.75.
  cubic,
  /// An adaptive average.
  area,
};

struct InterpolateOptions {
  /// The result's extents; or else one factor for each extent, or one for all. Products round down.
  PerAxis size = {};
  std::vector<double> scale_factor = {};
  Interpolation mode = Interpolation::nearest;
  /// For `linear` and `cubic`: the centres of the first and last elements stay, not their edges.
  bool align_corners = false;
};

/// Resizes the extents of [batch, channels, extents...]. Integers give float32, unless the mode
/// only picks elements.
Tensor interpolate(const Tensor& x, const InterpolateOptions& options);

}  // namespace jiffy
