#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jiffy/plot/text.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::plot {

enum class Style : std::uint8_t { line, points };

struct Series {
  /// Coordinates: two tensors of shape [n]. A point that is not finite is left out, and breaks a
  /// line.
  Tensor x = {};
  Tensor y = {};
  Style style = Style::line;
  /// For the legend, which leaves out a series that has none.
  std::string label = {};
};

/// What to draw. The axes fit the data, and later series cover earlier ones.
struct Figure {
  std::string title = {};
  std::string x_label = {};
  std::string y_label = {};
  std::vector<Series> series = {};
  /// A logarithmic y axis, which leaves out the points at or below 0.
  bool log_y = false;
};

/// The line that parts different classes on a grid. `classes(i, j)` is the class at `x(j)`, `y(i)`.
Series decision_boundary(const Tensor& x, const Tensor& y, const Tensor& classes);

/// The figure as lines for a terminal.
std::string to_text(const Figure& figure, const TextOptions& options = {});

}  // namespace jiffy::plot
