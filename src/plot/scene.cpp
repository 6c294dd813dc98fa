#include "plot/scene.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace jiffy::plot {
namespace {

bool can_draw(double value, bool logarithmic) {
  return std::isfinite(value) && (!logarithmic || value > 0);
}

std::string shape_text(const Tensor& x) { return x.has_value() ? to_string(x.shape()) : "none"; }

std::vector<std::optional<Position>> read_points(const char* operation, const Figure& figure,
                                                 std::size_t index) {
  const Tensor& x = figure.series[index].x;
  const Tensor& y = figure.series[index].y;
  if (!y.has_value() || y.ndim() != 1 || (x.has_value() && x.shape() != y.shape())) {
    throw Error(fmt::format("{}: series {} needs x and y of one shape [n], not {} and {}",
                            operation, index, shape_text(x), shape_text(y)));
  }
  const std::vector<double> ys = y.to_vector<double>();
  std::vector<double> xs = x.has_value() ? x.to_vector<double>() : ys;
  if (!x.has_value()) std::iota(xs.begin(), xs.end(), 0.0);
  auto points = detail::vector_of<std::optional<Position>>(ys.size());
  for (std::size_t at = 0; at < points.size(); ++at) {
    if (can_draw(xs[at], figure.log_x) && can_draw(ys[at], figure.log_y)) {
      points[at] = Position{.x = xs[at], .y = ys[at]};
    }
  }
  return points;
}

/// Fits an axis to one coordinate of the traces and the grid, and scales that coordinate to it.
Axis fit_axis(const char* operation, std::vector<Trace>& traces, double Position::* coordinate,
              std::vector<double>& grid_lines, bool logarithmic) {
  for (const double value : grid_lines) {
    if (can_draw(value, logarithmic)) continue;
    throw Error(fmt::format("{}: the regions' x and y must be {}, not {}", operation,
                            logarithmic ? "finite and above 0" : "finite", value));
  }
  std::vector<double> values = grid_lines;
  for (const Trace& trace : traces) {
    for (const std::optional<Position>& point : trace.points) {
      if (point) values.push_back((*point).*coordinate);
    }
  }
  const Axis axis(values, logarithmic);
  for (double& value : grid_lines) value = axis.position(value);
  for (Trace& trace : traces) {
    for (std::optional<Position>& point : trace.points) {
      if (point) (*point).*coordinate = axis.position((*point).*coordinate);
    }
  }
  return axis;
}

}  // namespace

ClassGrid read_grid(const char* operation, const Regions& regions) {
  const auto& [x, y, classes] = regions;
  if (!x.has_value() || !y.has_value() || !classes.has_value() || x.ndim() != 1 || y.ndim() != 1 ||
      classes.shape() != Shape(y.size(), x.size())) {
    throw Error(fmt::format(
        "{}: x, y and the classes must have shapes [m], [n] and [n, m], not {}, {} and {}",
        operation, shape_text(x), shape_text(y), shape_text(classes)));
  }
  if (is_floating(classes.dtype())) {
    throw Error(fmt::format(
        "{}: the classes must be integers or bools, not {}; take an argmax, or compare with a "
        "threshold",
        operation, to_string(classes.dtype())));
  }
  return {.x = x.to_vector<double>(),
          .y = y.to_vector<double>(),
          .classes = classes.to_vector<std::int64_t>()};
}

Scene read_scene(const char* operation, const Figure& figure) {
  std::vector<Trace> traces;
  traces.reserve(figure.series.size());
  std::size_t lines = 0;
  std::size_t markers = 0;
  for (const Series& series : figure.series) {
    traces.push_back({.points = read_points(operation, figure, traces.size()),
                      .pen = {.style = series.style,
                              .number = series.style == Style::line ? lines++ : markers++},
                      .label = series.label});
  }
  ClassGrid grid = figure.regions ? read_grid(operation, *figure.regions) : ClassGrid();
  const Axis x_axis = fit_axis(operation, traces, &Position::x, grid.x, figure.log_x);
  const Axis y_axis = fit_axis(operation, traces, &Position::y, grid.y, figure.log_y);
  return {.traces = std::move(traces), .grid = std::move(grid), .x_axis = x_axis, .y_axis = y_axis};
}

}  // namespace jiffy::plot
