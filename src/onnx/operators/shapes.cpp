// The operators that only move elements, to places that are known while tracing.

#include <fmt/ranges.h>

#include <algorithm>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

void check_one_for_each(std::string_view name, const Integers& list, std::size_t count) {
  if (list.size() != count) reject("{} must have {} numbers, not {}", name, count, list);
}

/// The axes that an input or an attribute names, or else so many of the first.
Integers chosen_axes(const Call& call, std::size_t input, std::int64_t count) {
  return from_front(call.setting("axes", input).value_or(axes_between(0, count)), call[0].ndim());
}

Tensor shape_part(const Call& call) {
  const std::int64_t rank = call[0].ndim();
  const auto bound = [&](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  return asarray(
      extents_of(call[0], bound(call.integer("start", 0)), bound(call.integer("end", rank))));
}

Tensor reshaped(const Call& call) {
  const Tensor x = call[0];
  Integers shape = call.known_integers(1);
  for (std::size_t at = 0; at < shape.size(); ++at) {
    if (shape[at] == 0 && !call.flag("allowzero"))
      shape[at] = x.shape(static_cast<std::int64_t>(at));
  }
  return reshape(x, shape);
}

Tensor as_matrix(const Call& call) {
  const Tensor x = call[0];
  const std::int64_t axis = call.integer("axis", 1) == x.ndim() ? x.ndim() : call.axis(x.ndim(), 1);
  return reshape(x,
                 {product_of(extents_of(x, 0, axis)), product_of(extents_of(x, axis, x.ndim()))});
}

Tensor squeezed(const Call& call) {
  const Tensor x = call[0];
  const Integers axes = call.setting("axes", 1).value_or(Integers());
  if (!axes.empty()) return squeeze(x, axes);
  Integers shape = extents_of(x, 0, x.ndim());
  std::erase(shape, 1);
  return reshape(x, shape);
}

Tensor unsqueezed(const Call& call) {
  return expand_dims(call[0], call.has("axes") ? call.integers("axes") : call.known_integers(1));
}

Tensor transposed(const Call& call) {
  return call.has("perm") ? permute_dims(call[0], call.integers("perm")) : transpose(call[0]);
}

Tensor concatenated(const Call& call) {
  const Tensors parts = call.tensors();
  const std::int64_t axis = call.axis(parts[0].ndim());
  constexpr std::int64_t kLongestShape = 32;
  const auto is_part_of_shape = [](const Value& part) {
    const Tensor& x = part.tensor;
    return part.is_static && x.dtype() == int64 && x.ndim() == 1 && x.size() <= kLongestShape;
  };
  if (!std::ranges::all_of(call.values(), is_part_of_shape)) return concat(parts, axis);
  // Most shapes are put together like this, and it needs no program.
  Integers shape;
  for (std::size_t at = 0; at < parts.size(); ++at) shape = joined(shape, call.known_integers(at));
  return asarray(shape);
}

Values split_parts(const Call& call) {
  const Tensor x = call[0];
  const std::int64_t axis = call.axis(x.ndim(), 0);
  const std::int64_t extent = x.shape(axis);
  const auto count = static_cast<std::int64_t>(std::max<std::size_t>(call.output_count(), 1));
  if (call.integer("num_outputs", count) != count) reject("num_outputs must be {}", count);
  Integers lengths = call.setting("split", 1).value_or(Integers());
  if (lengths.empty()) {
    if (!call.has("num_outputs") && extent % count != 0)
      reject("an extent of {} does not make {} equal parts", extent, count);
    const std::int64_t each = (extent + count - 1) / count;
    for (std::int64_t at = 0; at < count; ++at)
      lengths.push_back(std::clamp<std::int64_t>(extent - at * each, 0, each));
  }
  check_one_for_each("split", lengths, call.output_count());
  const Tensors parts = split_by_lengths(x, lengths, axis);
  return {parts.begin(), parts.end()};
}

Tensor sliced(const Call& call) {
  const Tensor x = call[0];
  const Integers starts = call.has("starts") ? call.integers("starts") : call.known_integers(1);
  const Integers ends = call.has("ends") ? call.integers("ends") : call.known_integers(2);
  const Integers axes = chosen_axes(call, 3, std::ssize(starts));
  const Integers steps = call.has(4) ? call.known_integers(4) : Integers(starts.size(), 1);
  check_one_for_each("ends", ends, starts.size());
  check_one_for_each("axes", axes, starts.size());
  check_one_for_each("steps", steps, starts.size());
  std::vector<Index> indices(x.shape().size(), slice());
  for (std::size_t at = 0; at < axes.size(); ++at) {
    // Unlike Python's, a start before the first element moves up to it, even going backwards.
    const std::int64_t start = std::max(starts[at], -x.shape(axes[at]));
    indices[static_cast<std::size_t>(axes[at])] = slice(start, ends[at], steps[at]);
  }
  return x(indices);
}

Tensor expanded(const Call& call) {
  return broadcast_to(call[0], broadcast_shapes({call[0].shape(), call.known_integers(1)}));
}

Tensor tiled(const Call& call) {
  const Integers repeats = call.known_integers(1);
  check_one_for_each("repeats", repeats, call[0].shape().size());
  return tile(call[0], repeats);
}

Tensor bordered(const Call& call) {
  const Tensor x = call[0];
  const Integers pads = call.has("pads") ? call.integers("pads") : call.known_integers(1);
  const Integers axes = chosen_axes(call, 3, x.ndim());
  check_one_for_each("pads", pads, 2 * axes.size());
  Borders borders(x.shape().size());
  for (std::size_t at = 0; at < axes.size(); ++at)
    borders[static_cast<std::size_t>(axes[at])] = {pads[at], pads[at + axes.size()]};
  const std::string_view mode = call.choice("mode", {"constant", "edge", "reflect", "wrap"});
  Tensor value = call.has("value") ? Tensor(call.real("value")) : zeros({}, x.dtype());
  if (call.has(2) && call[2].size() > 0) value = call.scalar(2);
  return with_borders(x, borders,
                      {mode == "constant"  ? PadMode::constant
                       : mode == "edge"    ? PadMode::edge
                       : mode == "reflect" ? PadMode::reflect
                                           : PadMode::wrap,
                       value});
}

Tensor centred_to(const Call& call) {
  const Tensor x = call[0];
  const Integers extents = call.known_integers(1);
  const Integers axes = chosen_axes(call, 2, x.ndim());
  check_one_for_each("shape", extents, axes.size());
  Borders borders(x.shape().size());
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const std::int64_t more = checked_setting("shape", extents[at], 0) - x.shape(axes[at]);
    borders[static_cast<std::size_t>(axes[at])] = {more / 2, more - more / 2};
  }
  return with_borders(x, borders, {.constant_value = zeros({}, x.dtype())});
}

bool has_channels_last_in_blocks(const Call& call) {
  return call.choice("mode", {"DCR", "CRD"}) == "DCR";
}

Tensor depth_to_space(const Call& call) {
  const Tensor x = call.with_rank(0, 4);
  const std::int64_t size = call.count("blocksize");
  const std::int64_t channels = x.shape(1) / size / size;
  const Tensor blocks =
      has_channels_last_in_blocks(call)
          ? permute_dims(reshape_axes(x, 1, 2, {size, size, channels}), {0, 3, 4, 1, 5, 2})
          : permute_dims(reshape_axes(x, 1, 2, {channels, size, size}), {0, 1, 4, 2, 5, 3});
  return flatten(flatten(blocks, 4, 5), 2, 3);
}

Tensor space_to_depth(const Call& call) {
  const Tensor x = call.with_rank(0, 4);
  const std::int64_t size = call.count("blocksize");
  const Tensor blocks = reshape_axes(x, 2, 4, {x.shape(2) / size, size, x.shape(3) / size, size});
  return flatten(permute_dims(blocks, has_channels_last_in_blocks(call) ? Axes{0, 3, 5, 1, 2, 4}
                                                                        : Axes{0, 1, 3, 5, 2, 4}),
                 1, 3);
}

Tensor triangle(const Call& call) {
  const Tensor x = call[0];
  const Tensor offset = call.has(1) ? call.scalar(1) : 0;
  const Tensor diagonals = arange(x.shape(-1)) - expand_dims(arange(x.shape(-2)), 1);
  return where(call.flag("upper", true) ? diagonals >= offset : diagonals <= offset, x,
               zeros({}, x.dtype()));
}

constexpr auto kShapes = std::to_array<Operator>({
    {"CenterCropPad", "MC", &centred_to, "axes"},
    {"Concat", "M*", &concatenated, "axis"},
    {"DepthToSpace", "M", &depth_to_space, "blocksize mode"},
    {"Expand", "MC", &expanded},
    {"Flatten", "M", &as_matrix, "axis"},
    {"Pad", "Mcxc", &bordered, "mode pads value"},
    {"Reshape", "MC", &reshaped, "allowzero"},
    {"Shape", "T", &shape_part, "start end"},
    {"Size", "T", +[](const Tensor& x) { return full({}, x.size()); }},
    {"Slice", "Mcccc", &sliced, "starts ends axes"},
    {"SpaceToDepth", "M", &space_to_depth, "blocksize mode"},
    {"Split", "Mc", &split_parts, "axis split num_outputs"},
    {"Squeeze", "Mc", &squeezed, "axes"},
    {"Tile", "MC", &tiled},
    {"Transpose", "M", &transposed, "perm"},
    {"Trilu", "Mc", &triangle, "upper"},
    {"Unsqueeze", "Mc", &unsqueezed, "axes"},
});

}  // namespace

Operators shape_operators() { return kShapes; }

}  // namespace jiffy::onnx
