// The operators that read an image between its pixels, at places that the data give.

#include <algorithm>
#include <cmath>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/grad.hpp"
#include "onnx/operators/operator.hpp"
#include "onnx/operators/windows.hpp"

namespace jiffy::onnx {
namespace {

/// For each place along one axis, the pixels around it and their weights, along a last axis. A
/// pixel outside the image is 0.
struct Taps {
  Tensor positions;
  Tensor weights;
};

Tensor whole_positions(const Tensor& x) {
  return astype(clip(x, -kLargestSetting, kLargestSetting), int64);
}

/// So many neighbours: 1 is the nearest, 2 a line through them, and 4 a cubic.
Taps taps_at(const Tensor& places, std::int64_t count) {
  const Tensor x = expand_dims(places, -1);
  if (count == 1) return {whole_positions(round(x)), ones_like(x)};
  const Tensor offsets = arange(1 - count / 2, 1 + count / 2, 1, x.dtype());
  const Tensor below = stop_gradient(floor(x));
  const Tensor positions = whole_positions(below + offsets);
  // Unlike `abs`, this has the right slope at a pixel.
  const Tensor d = where(offsets > 0, offsets - (x - below), (x - below) - offsets);
  if (count == 2) return {positions, 1 - d};
  constexpr double kA = -0.75;
  return {positions,
          where(d <= 1, ((kA + 2) * d - (kA + 3)) * d * d + 1, kA * (((d - 5) * d + 8) * d - 4))};
}

/// The terms of each sample: [batch, channels, places..., terms]. Each axis's taps broadcast to
/// [batch, places..., taps]. `members` says which image each member of that batch reads.
Tensor sample_terms(const Tensor& images, const Tensor& members, const std::vector<Taps>& axes) {
  Taps all{zeros({1}, int64), ones({1}, images.dtype())};
  Tensor is_inside = ones({1}, bool_);
  const auto paired = [](const Tensor& before, Binary function, const Tensor& own) {
    return flatten(function(expand_dims(before, -1), expand_dims(own, -2)), -2);
  };
  for (std::int64_t axis = 2; const auto& [positions, weights] : axes) {
    const std::int64_t extent = images.shape(axis++);
    is_inside = paired(is_inside, logical_and, (positions >= 0) & (positions < extent));
    all = {paired(all.positions * extent, add, clip(positions, 0, extent - 1)),
           paired(all.weights, multiply, weights)};
  }
  const Tensor pixels =
      flatten(images, 2)(laid_along(members, 0, is_inside.ndim()), slice(), all.positions);
  return where(expand_dims(is_inside, 1), moveaxis(pixels, -1, 1), 0) * expand_dims(all.weights, 1);
}

Tensor samples_of(const Tensor& images, const std::vector<Taps>& axes) {
  return sum(sample_terms(images, arange(images.shape(0)), axes), -1);
}

Tensor grid_samples(const Call& call) {
  const Tensor x = call[0];
  const Integers extents = image_extents(x);
  const Tensor grid = call.with_rank(1, x.ndim());
  if (grid.shape(-1) != std::ssize(extents) || grid.shape(0) != x.shape(0))
    reject("a grid of shape {} does not suit an input of shape {}", to_string(grid.shape()),
           to_string(x.shape()));
  const std::string_view mode =
      call.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const std::string_view border = call.choice("padding_mode", {"zeros", "border", "reflection"});
  const bool aligns_corners = call.flag("align_corners");
  std::vector<Taps> axes;
  for (const std::int64_t extent : extents) {
    const Tensor unit = grid(ellipsis, -1 - std::ssize(axes)) + 1;
    const Tensor places = aligns_corners ? unit / 2 * (extent - 1) : (unit * extent - 1) / 2;
    Taps taps = taps_at(places, mode == "nearest" ? 1 : mode.ends_with("linear") ? 2 : 4);
    if (border == "reflection") {
      const std::int64_t period =
          std::max<std::int64_t>(2 * (aligns_corners ? extent - 1 : extent), 1);
      const Tensor phase = taps.positions % period;
      taps.positions = where(phase < extent, phase, period - phase - (aligns_corners ? 0 : 1));
    }
    if (border == "border") taps.positions = clip(taps.positions, 0, extent - 1);
    axes.push_back(taps);
  }
  return astype(samples_of(x, axes), x.dtype());
}

Tensor affine_grid(const Call& call) {
  const Tensor theta = call.with_rank(0, 3);
  const Integers extents = image_extents(zeros(call.known_integers(1)));
  Tensors lines;
  for (const std::int64_t extent : extents) {
    const Tensor steps = arange(extent, theta.dtype());
    lines.push_back(call.flag("align_corners")
                        ? 2 * steps / std::max<std::int64_t>(extent - 1, 1) - 1
                        : (2 * steps + 1) / extent - 1);
  }
  Tensors coordinates = meshgrid(lines, GridIndexing::ij);
  std::ranges::reverse(coordinates);
  coordinates.push_back(ones_like(coordinates[0]));
  return einsum("nij,...j->n...i", theta, stack(coordinates, -1));
}

/// A convolution whose every tap is moved by an offset of its own.
Tensor deformable_convolution(const Call& call) {
  const Tensor x = call[0];
  const Tensor weight = call.with_rank(1, x.ndim());
  const Sliding sliding(call, image_extents(weight), image_extents(x));
  const Integers outputs = image_extents(call.with_rank(2, x.ndim()));
  const std::int64_t rank = std::ssize(outputs);
  const std::int64_t sets = call.count("offset_group", 1);
  const std::int64_t groups = call.count("group", 1);
  // Each set of channels with offsets of its own becomes a member of the batch.
  const Integers taps = joined({product_of({x.shape(0), sets})}, sliding.kernel);
  const Tensor offsets = reshape(call[2], joined(joined(taps, {rank}), outputs));
  std::vector<Taps> axes;
  for (const std::int64_t axis : axes_between(0, rank)) {
    const auto at = static_cast<std::size_t>(axis);
    const Tensor usual =
        laid_along(arange(sliding.kernel[at]) * sliding.dilations[at], axis, 2 * rank) +
        laid_along(arange(outputs[at]) * sliding.strides[at], rank + axis, 2 * rank) -
        sliding.borders[at].first;
    axes.push_back(
        taps_at(index_along(offsets, 1 + rank, axis) + astype(usual, offsets.dtype()), 2));
  }
  Tensor columns = samples_of(reshape_axes(x, 0, 2, {taps[0], x.shape(1) / sets}), axes);
  if (call.has(4)) columns *= expand_dims(reshape(call[4], joined(taps, outputs)), 1);
  const Tensor sums = matmul(reshape(weight, {groups, weight.shape(0) / groups, -1}),
                             reshape(columns, {x.shape(0), groups, -1, product_of(outputs)}));
  const Tensor y = reshape(sums, joined({x.shape(0), weight.shape(0)}, outputs));
  return call.has(3) ? y + laid_along(call[3], 1, y.ndim()) : y;
}

/// Pools a grid of samples in each bin of each region.
Tensor aligned_regions(const Call& call) {
  const Tensor x = call.with_rank(0, 4);
  const bool is_centred =
      call.opset() >= 16 && call.choice("coordinate_transformation_mode",
                                        {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const Tensor corners = reshape(call[1], {call[2].size(), 2, 2}) * call.real("spatial_scale", 1) -
                         (is_centred ? 0.5 : 0);
  const std::int64_t ratio = call.flag("sampling_ratio") && call.integer("sampling_ratio") > 0
                                 ? call.count("sampling_ratio")
                                 : 0;
  // The places are [regions, rows, columns, a bin's rows, a bin's columns].
  std::vector<Taps> axes;
  Tensor is_sample = true;
  for (const std::int64_t axis : {0, 1}) {
    const std::int64_t bins = call.count(axis == 0 ? "output_height" : "output_width", 1);
    const Tensor start = laid_along(corners(slice(), 0, 1 - axis), 0, 5);
    const Tensor length = laid_along(corners(slice(), 1, 1 - axis), 0, 5) - start;
    const Tensor width = (is_centred ? length : maximum(length, 1)) / bins;
    const Tensor count = ratio > 0 ? Tensor(ratio) : stop_gradient(ceil(width));
    const std::int64_t most = count.size() == 0 ? 1 : maximum(max(count), 1).item<std::int64_t>();
    const Tensor steps = laid_along(arange(most, x.dtype()), 3 + axis, 5);
    const Tensor places = start + laid_along(arange(bins, x.dtype()), 1 + axis, 5) * width +
                          (steps + 0.5) * width / maximum(count, 1);
    const std::int64_t extent = x.shape(2 + axis);
    axes.push_back(taps_at(clip(places, 0, extent - 1), 2));
    axes.back().weights *= expand_dims((places >= -1) & (places <= extent), -1);
    is_sample &= steps < count;
  }
  const Tensor terms = sample_terms(x, astype(call[2], int64), axes);
  const Tensor counts = expand_dims(is_sample, {1, -1});
  const Axes pooled{-3, -2, -1};
  if (call.choice("mode", {"avg", "max"}) == "max")
    return where(any(counts, pooled), max(where(counts, terms, -HUGE_VAL), pooled), 0);
  return sum(where(counts, terms, 0), pooled) / astype(maximum(sum(counts, pooled), 1), x.dtype());
}

constexpr auto kSampling = std::to_array<Operator>({
    {"AffineGrid", "XC", &affine_grid, "align_corners", Trait::widens},
    {"DeformConv", "XWXwx", &deformable_convolution,
     "dilations group kernel_shape offset_group pads strides", Trait::widens},
    {"GridSample", "XX", &grid_samples, "align_corners mode padding_mode", Trait::widens},
    {"RoiAlign", "XDC", &aligned_regions,
     "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale",
     Trait::widens},
});

}  // namespace

Operators sampling_operators() { return kSampling; }

}  // namespace jiffy::onnx
