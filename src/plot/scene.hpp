#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/plot/figure.hpp"
#include "plot/axis.hpp"

// A scene is a figure read from its tensors and scaled to its axes, ready for any medium.

namespace jiffy::plot {

struct Position {
  double x = 0;
  double y = 0;
};

/// How a series looks: its style, and how many series of that style came before it.
struct Pen {
  Style style = Style::line;
  std::size_t number = 0;
};

struct Trace {
  /// From (0, 0) at the bottom left to (1, 1) at the top right. Nothing where a point cannot be
  /// drawn.
  std::vector<std::optional<Position>> points;
  Pen pen;
  std::string label;
};

/// `Regions`, read from their tensors.
struct ClassGrid {
  std::vector<double> x;
  std::vector<double> y;
  /// A row for each `y`.
  std::vector<std::int64_t> classes;
};

struct Scene {
  std::vector<Trace> traces;
  /// Scaled as the traces are.
  ClassGrid grid;
  Axis x_axis;
  Axis y_axis;
};

ClassGrid read_grid(const char* operation, const Regions& regions);

Scene read_scene(const char* operation, const Figure& figure);

}  // namespace jiffy::plot
