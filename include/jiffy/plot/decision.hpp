#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "jiffy/plot/figure.hpp"

namespace jiffy::plot {

/// The line that parts different classes on a grid. `classes(i, j)` is the class at `x(j)`, `y(i)`.
/// It passes between each two neighbours that differ, and is smoothed within that limit.
Series decision_boundary(const Tensor& x, const Tensor& y, const Tensor& classes);

struct DecisionOptions {
  std::string title = {};
  std::string x_label = {};
  std::string y_label = {};
  /// For the legend. A class that has none is shown by its number.
  std::vector<std::string> class_names = {};
  /// The grid's points along each axis, from 2 to 2,000.
  std::int64_t resolution = 160;
};

/// Points of shape [n, 2], marked by their n classes (whole numbers from 0 to 999), with a model's
/// regions and the boundary between them. `classify` takes [m, 2] points and returns their m
/// classes, as integers or bools. It is called several times with one shape, in the points' dtype,
/// or in float32 if they are integers.
Figure decision_figure(const Tensor& points, const Tensor& classes,
                       const std::function<Tensor(const Tensor&)>& classify,
                       const DecisionOptions& options = {});

}  // namespace jiffy::plot
