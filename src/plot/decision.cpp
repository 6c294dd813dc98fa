#include "jiffy/plot/decision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "jiffy/ops/creation.hpp"

namespace jiffy::plot {
namespace {

/// Even steps over one coordinate of the points, and a little beyond them.
std::vector<double> grid_lines(const std::vector<double>& coordinates, std::size_t axis,
                               std::int64_t count) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  double low = kLargest;
  double high = -kLargest;
  for (std::size_t at = axis; at < coordinates.size(); at += 2) {
    if (!std::isfinite(coordinates[at])) continue;
    low = std::min(low, coordinates[at]);
    high = std::max(high, coordinates[at]);
  }
  if (low > high) low = high = 0;
  const double margin = low == high ? 1 : (high / 25) - (low / 25);
  low = std::max(low - margin, -kLargest);
  high = std::min(high + margin, kLargest);
  std::vector<double> lines(count);
  for (std::int64_t at = 0; at < count; ++at) {
    lines[at] = std::lerp(low, high, static_cast<double>(at) / static_cast<double>(count - 1));
  }
  return lines;
}

/// A few rows at a time, so that a wide model's activations stay small.
Tensor classify_grid(const std::vector<double>& xs, const std::vector<double>& ys, DType dtype,
                     const std::function<Tensor(const Tensor&)>& classify) {
  constexpr std::size_t kUsualBatch = 2560;
  const std::size_t total = xs.size() * ys.size();
  const std::size_t batch = std::min(total, kUsualBatch);
  std::vector<std::int64_t> classes;
  std::vector<double> points(2 * batch);
  while (classes.size() < total) {
    // The last batch wraps around, because another shape would be compiled again.
    for (std::size_t row = 0; row < batch; ++row) {
      const std::size_t at = (classes.size() + row) % total;
      points[2 * row] = xs[at % xs.size()];
      points[(2 * row) + 1] = ys[at / xs.size()];
    }
    const Tensor found = classify(asarray(asarray(points, {batch, 2}), dtype));
    if (is_floating(found.dtype()) || std::cmp_not_equal(found.size(), batch)) {
      throw Error(fmt::format(
          "decision_figure: for {0} points, classify must return {0} integers or bools, not "
          "{1}{2}; take an argmax, or compare with a threshold",
          batch, to_string(found.dtype()), to_string(found.shape())));
    }
    const std::vector<std::int64_t> values = found.to_vector<std::int64_t>();
    classes.insert(classes.end(), values.begin(), values.end());
  }
  classes.resize(total);
  return asarray(classes, {ys.size(), xs.size()});
}

/// A series for each class up to the greatest, so that each has the colour of its region.
std::vector<Series> series_by_class(const std::vector<double>& coordinates, const Tensor& classes,
                                    const std::vector<std::string>& names) {
  constexpr double kMostClasses = 1000;
  struct Members {
    std::vector<double> xs;
    std::vector<double> ys;
  };
  std::vector<Members> groups(names.size());
  const std::vector<double> labels = classes.to_vector<double>();
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const double label = labels[row];
    if (!(label >= 0 && label < kMostClasses && label == std::floor(label))) {
      throw Error(fmt::format(
          "decision_figure: point {} has class {}, but classes are whole numbers from 0 to {}", row,
          label, kMostClasses - 1));
    }
    const auto group = static_cast<std::size_t>(label);
    if (group >= groups.size()) groups.resize(group + 1);
    groups[group].xs.push_back(coordinates[2 * row]);
    groups[group].ys.push_back(coordinates[(2 * row) + 1]);
  }
  std::vector<Series> series(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at) {
    series[at] = {.x = asarray(groups[at].xs), .y = asarray(groups[at].ys), .style = Style::points};
    if (at < names.size()) {
      series[at].label = names[at];
    } else if (!groups[at].xs.empty()) {
      series[at].label = std::to_string(at);
    }
  }
  return series;
}

}  // namespace

Figure decision_figure(const Tensor& points, const Tensor& classes,
                       const std::function<Tensor(const Tensor&)>& classify,
                       const DecisionOptions& options) {
  if (points.ndim() != 2 || points.shape(1) != 2 || classes.size() != points.shape(0)) {
    throw Error(fmt::format(
        "decision_figure: the points and classes must have shapes [n, 2] and [n], not {} and {}",
        to_string(points.shape()), to_string(classes.shape())));
  }
  if (options.resolution < 2 || options.resolution > 2000) {
    throw Error(fmt::format("decision_figure: the resolution must be from 2 to 2000, not {}",
                            options.resolution));
  }
  if (!classify) throw Error("decision_figure: classify is empty; pass a function");
  const std::vector<double> coordinates = points.to_vector<double>();
  Figure figure{.title = options.title,
                .x_label = options.x_label,
                .y_label = options.y_label,
                .series = series_by_class(coordinates, classes, options.class_names)};
  const std::vector<double> xs = grid_lines(coordinates, 0, options.resolution);
  const std::vector<double> ys = grid_lines(coordinates, 1, options.resolution);
  const DType dtype = is_floating(points.dtype()) ? points.dtype() : float32;
  const Regions regions{
      .x = asarray(xs), .y = asarray(ys), .classes = classify_grid(xs, ys, dtype, classify)};
  figure.regions = regions;
  figure.series.push_back(decision_boundary(regions.x, regions.y, regions.classes));
  figure.series.back().label = "boundary";
  return figure;
}

}  // namespace jiffy::plot
