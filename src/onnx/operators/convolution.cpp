#include "jiffy/ops/convolution.hpp"

#include <fmt/ranges.h>

#include "jiffy/nn/activations.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "onnx/operators/operator.hpp"
#include "onnx/operators/windows.hpp"

namespace jiffy::onnx {
namespace {

/// Takes out of each pair of borders what both have, and returns that.
Integers take_common(Borders& borders) {
  Integers common;
  common.reserve(borders.size());
  for (auto& [before, after] : borders) {
    common.push_back(before == after && before > 0 ? before : 0);
    before -= common.back();
    after -= common.back();
  }
  return common;
}

Tensor transposed_convolution(const Call& call) {
  const Tensor x = call[0];
  const Integers extents = image_extents(x);
  const Tensor weight = call.with_rank(1, x.ndim());
  Sliding sliding(call, image_extents(weight));
  const Integers extra = per_axis(call, "output_padding", extents.size(), 0);
  const std::string_view mode = automatic_padding(call);
  Integers wanted = call.integers("output_shape");
  // Some exporters put the batch and the channels in it too.
  if (wanted.size() == extents.size() + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (!wanted.empty() && wanted.size() != extents.size())
    reject("output_shape cannot be {}", wanted);

  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    PadWidth::Pair& cut = sliding.borders[axis];
    const std::int64_t stride = sliding.strides[axis];
    const std::int64_t whole = (extents[axis] - 1) * stride + sliding.reach(axis) + extra[axis];
    if (!wanted.empty() || mode.starts_with("SAME")) {
      const std::int64_t extent = wanted.empty() ? extents[axis] * stride
                                                 : checked_setting("output_shape", wanted[axis], 1);
      // What is missing goes at the end, as `output_padding` would.
      cut = whole >= extent ? halves_of(whole - extent, mode == "SAME_UPPER")
                            : PadWidth::Pair(0, whole - extent);
    } else if (mode == "VALID") {
      cut = {};
    }
    cut.second -= extra[axis];
  }
  const Integers padding = take_common(sliding.borders);
  for (auto& [before, after] : sliding.borders)
    std::tie(before, after) = std::pair(-before, -after);
  const Tensor sums = with_borders(conv_transpose_nd(x, weight, {},
                                                     {.stride = sliding.strides,
                                                      .padding = padding,
                                                      .groups = call.count("group", 1),
                                                      .dilation = sliding.dilations}),
                                   sliding.borders);
  return call.has(2) ? sums + laid_along(call[2], 1, sums.ndim()) : sums;
}

/// Each channel by itself, over the end of the last call's input and then this one's.
Values causal_convolution(const Call& call) {
  const Tensor x = call.with_rank(0, 3);
  const Tensor weight = call.with_rank(1, 3);
  const std::int64_t dilation = call.count("dilation", 1);
  const Shape remembered{x.shape(0), x.shape(1),
                         (checked_setting("a kernel's extent", weight.shape(2), 1) - 1) * dilation};
  const Tensor past = call.has(3) ? call[3] : zeros(remembered, x.dtype());
  if (past.shape() != remembered)
    reject("the state must have shape {}, not {}", to_string(remembered), to_string(past.shape()));
  const Tensor whole = concat({past, x}, 2);
  Tensor y = x.size() == 0 ? x
                           : conv1d(whole, weight, call.optional(2),
                                    {.dilation = dilation, .groups = x.shape(1)});
  if (call.choice("activation", {"none", "silu", "swish"}) != "none") y = nn::silu(y);
  return {y, whole(ellipsis, slice(x.shape(2), {}))};
}

/// Adds columns of blocks up into an image: the transpose of taking its windows.
Tensor columns_to_image(const Call& call) {
  const Tensor columns = call.with_rank(0, 3);
  const Integers extents = call.known_integers(1);
  const Sliding sliding(call, call.known_integers(2), extents);
  const std::int64_t pixels = product_of(extents);
  // One more pixel takes what falls in the borders.
  const Tensor places = sliding.windows_of(
      with_borders(reshape(arange(pixels), extents), sliding.borders, {.constant_value = pixels}));
  const std::int64_t block = product_of(sliding.kernel);
  Tensor image = zeros({columns.shape(0), columns.shape(1) / block, pixels + 1}, columns.dtype());
  image.at(ellipsis, transpose(reshape(places, {columns.shape(2), block}))) +=
      reshape_axes(columns, 1, 2, {image.shape(1), block});
  return reshape_axes(image(ellipsis, slice(0, pixels)), 2, 3, extents);
}

constexpr auto kConvolutions = std::to_array<Operator>({
    {"CausalConvWithState", "XWwh", &causal_convolution, "activation dilation", Trait::widens},
    {"Col2Im", "XCC", &columns_to_image, "dilations pads strides", Trait::widens},
    {"Conv", "XWw",
     +[](const Call& call) { return convolved(call, call[0], call[1], call.optional(2)); },
     kConvolutionAttributes},
    {"ConvTranspose", "XWw", &transposed_convolution,
     "auto_pad dilations group kernel_shape output_padding output_shape pads strides",
     Trait::widens},
});

}  // namespace

Tensor convolved(const Call& call, const Tensor& x, const Tensor& weight,
                 const std::optional<Tensor>& bias) {
  Sliding sliding(call, image_extents(weight), image_extents(x));
  const Integers padding = take_common(sliding.borders);
  return conv_nd(with_borders(x, sliding.borders), weight, bias,
                 {sliding.strides, padding, sliding.dilations, call.count("group", 1)});
}

Operators convolution_operators() { return kConvolutions; }

}  // namespace jiffy::onnx
