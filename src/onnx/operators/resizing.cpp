// `Resize` and `Upsample`, an axis at a time. Which elements each result is made of, and with what
// weights, is worked out while tracing.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

constexpr std::int64_t kMostWeights = 1 << 22;

/// How one axis changes. The scale is a fraction, so that a whole position comes out whole.
struct Stretch {
  std::int64_t axis = 0;
  double before = 0;
  double after = 0;
  double numerator = 1;
  double denominator = 1;
  /// The part of the axis that is taken, from 0 to 1.
  double start = 0;
  double end = 1;

  double scale() const { return numerator / denominator; }
  double shrunk(double position) const { return position * denominator / numerator; }
};

std::vector<Stretch> stretches_of(const Call& call) {
  const Tensor x = call[0];
  const Integers axes = from_front(call.integers("axes", axes_between(0, x.ndim())), x.ndim());
  const auto numbers = [&](std::size_t input) {
    return call.has(input) ? call.known_reals(input) : Reals();
  };
  const Reals scales =
      call.has("scales") ? call.reals("scales") : numbers(call.opset() < 11 ? 1 : 2);
  const Reals sizes = numbers(3);
  if (std::min(scales.size(), sizes.size()) > 0 || scales.size() + sizes.size() != axes.size())
    reject("it needs scales or sizes for {} axes, not {} and {}", axes.size(), scales, sizes);
  std::vector<Stretch> all;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const auto extent = static_cast<double>(x.shape(axes[at]));
    if (!sizes.empty()) {
      all.push_back({axes[at], extent, sizes[at], sizes[at], extent});
    } else {
      // In float32, 10 times 0.7 is 7, as the exporter meant.
      const float length = static_cast<float>(extent) * static_cast<float>(scales[at]);
      all.push_back({axes[at], extent, std::floor(length), scales[at]});
    }
  }
  const std::string_view policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch" || sizes.empty()) return all;
  const Stretch common = policy == "not_larger" ? std::ranges::min(all, {}, &Stretch::scale)
                                                : std::ranges::max(all, {}, &Stretch::scale);
  for (Stretch& each : all)
    each = {each.axis, each.before, std::round(each.before * common.scale()), common.numerator,
            common.denominator};
  return all;
}

/// Where a position of the result lies in the input.
double source_of(std::string_view mode, const Stretch& stretch, double position) {
  const double last = stretch.before - 1;
  const bool is_single = stretch.after == 1;
  if (mode == "asymmetric") return stretch.shrunk(position);
  if (mode == "align_corners") return is_single ? 0 : position * last / (stretch.after - 1);
  if (mode == "tf_crop_and_resize") {
    const double width = (stretch.end - stretch.start) * last;
    return stretch.start * last + (is_single ? width / 2 : position * width / (stretch.after - 1));
  }
  const double centre = stretch.shrunk(position + 0.5);
  if (mode == "tf_half_pixel_for_nn") return centre;
  if (mode == "pytorch_half_pixel" && is_single) return 0;
  if (mode == "half_pixel_symmetric")
    return centre - 0.5 + (stretch.before - stretch.shrunk(stretch.after)) / 2;
  return centre - 0.5;
}

std::int64_t within(const Stretch& stretch, double position) {
  return static_cast<std::int64_t>(std::clamp(position, 0.0, stretch.before - 1));
}

/// The slices at some positions. Where each is just repeated, that needs no gather.
Tensor slices_at(const Tensor& x, const Integers& positions, std::int64_t axis) {
  const std::int64_t times = std::ssize(positions) / x.shape(axis);
  bool repeats = times * x.shape(axis) == std::ssize(positions);
  for (std::int64_t at = 0; const std::int64_t position : positions)
    repeats = repeats && position == at++ / times;
  return repeats ? repeat(x, times, axis) : take(x, asarray(positions), axis);
}

Tensor nearest_along(const Call& call, const Tensor& x, const Stretch& stretch,
                     const Reals& sources) {
  std::string_view mode =
      call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  if (call.opset() < 11) mode = stretch.scale() < 1 ? "ceil" : "floor";
  Integers positions;
  positions.reserve(sources.size());
  for (const double exact : sources) {
    // The scale was rounded to float32, which must not carry a position across a boundary.
    const double source = static_cast<float>(exact + 0.5) - 0.5;
    positions.push_back(within(stretch, mode == "floor"               ? std::floor(source)
                                        : mode == "ceil"              ? std::ceil(source)
                                        : mode == "round_prefer_ceil" ? std::floor(source + 0.5)
                                                                      : std::ceil(source - 0.5)));
  }
  return slices_at(x, positions, stretch.axis);
}

/// Keys' kernel.
double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

Tensor interpolated_along(const Call& call, const Tensor& x, const Stretch& stretch,
                          const Reals& sources, bool is_cubic) {
  const double squeeze = call.flag("antialias") ? std::min(stretch.scale(), 1.0) : 1;
  const double radius = std::ceil((is_cubic ? 2 : 1) / squeeze);
  if (!(2 * radius * stretch.after <= kMostWeights))
    reject("a scale of {} is too small", stretch.scale());
  const double a = call.real("cubic_coeff_a", -0.75);
  const bool excludes_outside = call.flag("exclude_outside");
  // For each neighbour in turn, its position and its weight at each position of the result.
  const auto taps = static_cast<std::size_t>(2 * radius);
  std::vector<Integers> positions(taps);
  std::vector<Reals> weights(taps);
  for (const double source : sources) {
    double total = 0;
    for (std::size_t tap = 0; tap < taps; ++tap) {
      const double position = std::floor(source) - radius + 1 + static_cast<double>(tap);
      const double distance = std::abs(position - source) * squeeze;
      const bool is_excluded = excludes_outside && (position < 0 || position >= stretch.before);
      positions[tap].push_back(within(stretch, position));
      weights[tap].push_back(is_excluded ? 0
                             : is_cubic  ? cubic_weight(distance, a)
                                         : std::max(1 - distance, 0.0));
      total += weights[tap].back();
    }
    for (Reals& each : weights) each.back() /= total == 0 ? 1 : total;
  }
  Tensor result;
  for (std::size_t tap = 0; tap < taps; ++tap) {
    const Tensor weight =
        x.dtype() == float64
            ? asarray(weights[tap])
            : asarray(std::vector<float>(weights[tap].begin(), weights[tap].end()));
    const Tensor term =
        slices_at(x, positions[tap], stretch.axis) * laid_along(weight, stretch.axis, x.ndim());
    result = tap == 0 ? term : result + term;
  }
  return result;
}

Tensor resized(const Call& call) {
  const std::string_view mode = call.choice("mode", {"nearest", "linear", "cubic"});
  const std::string_view placement =
      call.opset() < 11 ? "asymmetric"
                        : call.choice("coordinate_transformation_mode",
                                      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                       "align_corners", "asymmetric", "tf_half_pixel_for_nn",
                                       "tf_crop_and_resize"});
  const bool crops = placement == "tf_crop_and_resize";
  std::vector<Stretch> stretches = stretches_of(call);
  const Reals region = crops ? call.known_reals(1) : Reals();
  if (crops && region.size() != 2 * stretches.size()) reject("roi cannot be {}", region);
  const DType dtype = call[0].dtype();
  const bool rounds = mode != "nearest" && !is_floating(dtype);
  Tensor x = rounds ? astype(call[0], float64) : call[0];
  Tensor is_outside = false;
  // The last axis goes first, since gathering along it is the slowest.
  for (std::size_t at = stretches.size(); at-- > 0;) {
    Stretch& stretch = stretches[at];
    if (crops)
      std::tie(stretch.start, stretch.end) = std::pair(region[at], region[at + stretches.size()]);
    if (stretch.after == stretch.before && stretch.numerator == stretch.denominator &&
        stretch.start == 0 && stretch.end == 1)
      continue;
    if (!(stretch.before > 0 && stretch.after >= 0 && stretch.after <= kMostWeights &&
          std::isfinite(stretch.end - stretch.start)))
      reject("an extent of {} cannot become {}", stretch.before, stretch.after);
    Reals sources(static_cast<std::size_t>(stretch.after));
    for (double position = 0; double& source : sources)
      source = source_of(placement, stretch, position++);
    x = mode == "nearest" ? nearest_along(call, x, stretch, sources)
                          : interpolated_along(call, x, stretch, sources, mode == "cubic");
    if (!crops) continue;
    const Tensor places = laid_along(asarray(sources), stretch.axis, x.ndim());
    is_outside |= (places < 0) | (places > stretch.before - 1);
  }
  if (crops) x = where(is_outside, astype(call.real("extrapolation_value", 0), x.dtype()), x);
  return rounds ? astype(round(x), dtype) : x;
}

constexpr auto kResizing = std::to_array<Operator>({
    {"Resize", "Xccc", &resized,
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
     Trait::widens},
    {"Upsample", "Xc", &resized, "mode scales", Trait::widens, 7},
});

}  // namespace

Operators resizing_operators() { return kResizing; }

}  // namespace jiffy::onnx
