#include "onnx/operators/windows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace jiffy::onnx {

Integers per_axis(const Call& call, std::string_view name, std::size_t count, std::int64_t least) {
  Integers numbers = call.integers(name);
  if (numbers.empty()) numbers.resize(count, least);
  if (numbers.size() != count) reject("{} must have {} numbers, not {}", name, count, numbers);
  for (const std::int64_t number : numbers) checked_setting(name, number, least);
  return numbers;
}

std::string_view automatic_padding(const Call& call) {
  return call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""});
}

PadWidth::Pair halves_of(std::int64_t total, bool is_upper) {
  const std::int64_t less = total >> 1;
  return is_upper ? std::pair(less, total - less) : std::pair(total - less, less);
}

Sliding::Sliding(const Call& call, Integers kernel_extents)
    : kernel(std::move(kernel_extents)),
      strides(per_axis(call, "strides", kernel.size(), 1)),
      dilations(per_axis(call, "dilations", kernel.size(), 1)) {
  if (call.integers("kernel_shape", kernel) != kernel)
    reject("kernel_shape is {}, but the weight's is {}", call.integers("kernel_shape"), kernel);
  const Integers pads = per_axis(call, "pads", 2 * kernel.size(), 0);
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    checked_setting("a kernel's extent", kernel[axis], 1);
    borders.emplace_back(pads[axis], pads[axis + kernel.size()]);
  }
}

Sliding::Sliding(const Call& call, Integers kernel_extents, const Integers& extents)
    : Sliding(call, std::move(kernel_extents)) {
  if (kernel.size() != extents.size())
    reject("a kernel of {} does not suit an image of {}", kernel, extents);
  const std::string_view mode = automatic_padding(call);
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    if (mode == "VALID") borders[axis] = {};
    if (!mode.starts_with("SAME")) continue;
    const std::int64_t last_start = (extents[axis] - 1) / strides[axis] * strides[axis];
    borders[axis] = halves_of(std::max<std::int64_t>(last_start + reach(axis) - extents[axis], 0),
                              mode == "SAME_UPPER");
  }
}

Tensor Sliding::windows_of(const Tensor& x) const {
  return sliding_window_view(x, kernel, {.stride = strides, .dilation = dilations});
}

}  // namespace jiffy::onnx
