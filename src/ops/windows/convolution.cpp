#include "jiffy/ops/convolution.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/windows/overlap.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::Slide;

/// What a convolution and its transpose share. Both work on grouped tensors: an input that is
/// [batch, group, in, extents...], whose batch axis may be absent, and a weight that is
/// [group, out, in, kernel extents...].
class Convolution {
 public:
  Convolution(const char* operation, std::size_t count, const Tensor& x, const Tensor& weight,
              const std::optional<Tensor>& bias, std::int64_t groups)
      : operation_(operation), count_(count), bias_(bias), groups_(groups) {
    detail::check_image(operation, x, count);
    if (weight.shape().size() != count + 2) {
      fail("{}: the weight must have {} axes, not shape {}", operation, count + 2, weight.shape());
    }
    if (groups < 1 || weight.shape(0) % groups != 0) {
      fail("{}: {} groups do not divide the first axis of a weight of shape {}", operation, groups,
           weight.shape());
    }
    channel_axis_ = x.shape().size() - count - 1;
    detail::Type type = detail::promote(operation, detail::type_of(x), detail::type_of(weight));
    if (bias) type = detail::promote(operation, type, detail::type_of(*bias));
    if (type.dtype == bool_)
      fail(Error::Kind::type, "{}: not defined for bool; convert with astype", operation);
    dtype_ = type.dtype;
  }

  /// `wanted` is how many of the input's channels each group of the weight takes.
  Tensor grouped_input(const Tensor& x, const Tensor& weight, std::int64_t wanted) const {
    const std::int64_t channels = x.shape()[channel_axis_];
    if (channels % groups_ != 0 || channels / groups_ != wanted) {
      fail(
          "{}: an input of shape {} has {} channels, but a weight of shape {} takes {} in each of "
          "{} groups",
          operation_, x.shape(), channels, weight.shape(), wanted, groups_);
    }
    return grouped(x, channel_axis_);
  }

  /// With one axis split in two. Converting now keeps the windows a view.
  Tensor grouped(const Tensor& x, std::size_t axis) const {
    Shape shape(Dims(x.shape()).first(axis));
    shape.push_back(groups_);
    shape.push_back(x.shape()[axis] / groups_);
    shape.append(Dims(x.shape()).subspan(axis + 1));
    check_shape(operation_, shape);
    return detail::reshape(detail::widened(detail::convert(x, dtype_)), shape);
  }

  /// The slides are of the input before it was grouped.
  Tensor correlate(const Tensor& input, const Tensor& weight, std::vector<Slide> slides) const {
    for (Slide& slide : slides) ++slide.axis;
    const Tensor windows =
        detail::windows_of(operation_, detail::padded(operation_, input, slides), slides);
    Shape shape(Dims(windows.shape()).first(input.shape().size()));
    shape[channel_axis_ + 1] = weight.shape(1);
    check_shape(operation_, shape);
    return finished(detail::contract(windows, weight, labels(), shape.size()));
  }

  /// Its transpose, for a weight of [group, in, out, kernel extents...]. A slide's `before` and
  /// `after` are cut off the result; a negative one adds zeros.
  Tensor spread(const Tensor& input, const Tensor& weight, std::vector<Slide> slides) const {
    const std::size_t in_axis = channel_axis_ + 1;
    Tensor sums = detail::overlap_products(expand_dims(input, in_axis + 1),
                                           channel_axis_ == 0 ? weight : expand_dims(weight, 0),
                                           axis_bit(in_axis), slides);
    for (Slide& slide : slides) {
      const std::int64_t start = std::exchange(slide.before, 0);
      const std::int64_t stretch = sums.shape()[++slide.axis];
      const std::int64_t extent = stretch - start - slide.after;
      const std::int64_t kept = std::clamp<std::int64_t>(stretch - start, 0, extent);
      sums = detail::range_along(sums, slide.axis, std::min(start, stretch), kept);
      slide.after = extent - kept;
    }
    return finished(detail::padded(operation_, sums, slides));
  }

 private:
  /// The result is [batch, group, out, extents...]. `in` and the kernel's axes are summed over.
  graph::Attributes labels() const {
    const auto group = static_cast<std::int64_t>(channel_axis_);
    const std::int64_t out = group + 1;
    const std::int64_t in = out + 1 + static_cast<std::int64_t>(count_);
    graph::Attributes all;
    for (std::int64_t label = 0; label < in; ++label) all.push_back(label == out ? in : label);
    const auto add_kernel_axes = [&] {
      for (std::size_t at = 0; at < count_; ++at)
        all.push_back(in + 1 + static_cast<std::int64_t>(at));
    };
    add_kernel_axes();
    for (const std::int64_t label : {group, out, in}) all.push_back(label);
    add_kernel_axes();
    return all;
  }

  /// Adds the bias, rounds, and joins the groups.
  Tensor finished(Tensor sums) const {
    Shape shape = without_axes(sums.shape(), axis_bit(channel_axis_));
    shape[channel_axis_] *= groups_;
    if (bias_) {
      if (bias_->shape() != Shape{shape[channel_axis_]}) {
        fail("{}: the bias must have shape [{}], one for each output channel, not {}", operation_,
             shape[channel_axis_], bias_->shape());
      }
      Shape along_channels{groups_, shape[channel_axis_] / groups_};
      along_channels.resize(2 + count_, 1);
      sums += detail::reshape(grouped(*bias_, 0), along_channels);
    }
    return detail::reshape(detail::convert(sums, dtype_), shape);
  }

  const char* operation_;
  std::size_t count_;
  std::optional<Tensor> bias_;
  std::int64_t groups_;
  std::size_t channel_axis_;
  DType dtype_;
};

Dims kernel_extents(const Tensor& weight) { return Dims(weight.shape()).subspan(2); }

std::size_t kernel_rank(const char* operation, const Tensor& weight) {
  if (weight.ndim() >= 2) return weight.shape().size() - 2;
  fail("{}: the weight needs two axes of channels, but its shape is {}", operation, weight.shape());
}

Tensor convolution_along(const char* operation, std::size_t count, const Tensor& x,
                         const Tensor& weight, const std::optional<Tensor>& bias,
                         const ConvOptions& options) {
  const Convolution convolution(operation, count, x, weight, bias, options.groups);
  const Tensor input = convolution.grouped_input(x, weight, weight.shape(1));
  std::vector<Slide> slides =
      detail::slides_of(operation, x, kernel_extents(weight), options.stride, options.dilation,
                        options.padding.widths.value_or(0));
  for (Slide& slide : slides) {
    const std::int64_t extent = x.shape()[slide.axis];
    if (options.padding.widths || extent == 0) continue;
    const std::int64_t last_start = (extent - 1) / slide.stride * slide.stride;
    const std::int64_t width = std::max<std::int64_t>(last_start + slide.reach() - extent, 0);
    slide.before = width / 2;
    slide.after = width - slide.before;
  }
  detail::check_windows_fit(operation, x, slides);
  return convolution.correlate(input, convolution.grouped(weight, 0), slides);
}

Tensor transposed_convolution_along(const char* operation, std::size_t count, const Tensor& x,
                                    const Tensor& weight, const std::optional<Tensor>& bias,
                                    const ConvTransposeOptions& options) {
  const Convolution convolution(operation, count, x, weight, bias, options.groups);
  const Tensor input = convolution.grouped_input(x, weight, weight.shape(0) / options.groups);
  std::vector<Slide> slides = detail::slides_of(operation, x, kernel_extents(weight),
                                                options.stride, options.dilation, options.padding);
  const PerAxis extra =
      detail::for_each_axis(operation, "output_padding", options.output_padding, count, 0);
  Shape stretches = x.shape();
  stretches[stretches.size() - count - 1] = weight.shape(1) * options.groups;
  for (std::size_t at = 0; at < count; ++at) {
    Slide& slide = slides[at];
    if (extra[at] >= std::max(slide.stride, slide.dilation)) {
      fail("{}: output_padding must be less than the stride or the dilation ({} and {}), not {}",
           operation, slide.stride, slide.dilation, extra[at]);
    }
    const std::int64_t extent = x.shape()[slide.axis];
    stretches[slide.axis] = detail::stretched(extent, slide.stride) + slide.reach() - 1;
    slide.after -= extra[at];
    if (extent == 0 || stretches[slide.axis] <= slide.before + slide.after) {
      fail("{}: with padding {}, axis {} of shape {} leaves no result", operation, slide.before,
           slide.axis, x.shape());
    }
  }
  check_shape(operation, stretches);
  return convolution.spread(input, convolution.grouped(weight, 0), slides);
}

}  // namespace

Padding::Padding(std::string_view name) {
  if (name == "valid") widths = 0;
  if (!widths && name != "same")
    fail(R"(the padding must be numbers, "same" or "valid", not "{}")", name);
}

Tensor conv1d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
              const ConvOptions& options) {
  return convolution_along("conv1d", 1, x, weight, bias, options);
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
              const ConvOptions& options) {
  return convolution_along("conv2d", 2, x, weight, bias, options);
}

Tensor conv3d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
              const ConvOptions& options) {
  return convolution_along("conv3d", 3, x, weight, bias, options);
}

Tensor conv_nd(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
               const ConvOptions& options) {
  return convolution_along("conv_nd", kernel_rank("conv_nd", weight), x, weight, bias, options);
}

Tensor conv_transpose1d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                        const ConvTransposeOptions& options) {
  return transposed_convolution_along("conv_transpose1d", 1, x, weight, bias, options);
}

Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                        const ConvTransposeOptions& options) {
  return transposed_convolution_along("conv_transpose2d", 2, x, weight, bias, options);
}

Tensor conv_transpose3d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                        const ConvTransposeOptions& options) {
  return transposed_convolution_along("conv_transpose3d", 3, x, weight, bias, options);
}

Tensor conv_transpose_nd(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                         const ConvTransposeOptions& options) {
  return transposed_convolution_along("conv_transpose_nd", kernel_rank("conv_transpose_nd", weight),
                                      x, weight, bias, options);
}

}  // namespace jiffy
