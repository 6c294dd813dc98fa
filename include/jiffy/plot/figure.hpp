#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/plot/text.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::plot {

enum class Style : std::uint8_t { line, points };

struct Series {
  /// Coordinates: two tensors of shape [n]. Without `x`, it counts from 0. A point that is not
  /// finite is left out, and breaks a line.
  Tensor x = {};
  Tensor y = {};
  Style style = Style::line;
  /// For the legend, which leaves out a series that has none.
  std::string label = {};
};

/// Classes on a grid: `classes(i, j)`, an integer or a bool, is the class at `x(j)`, `y(i)`.
struct Regions {
  Tensor x = {};
  Tensor y = {};
  Tensor classes = {};
};

/// What to draw. The axes fit the data, and later series cover earlier ones.
struct Figure {
  std::string title = {};
  std::string x_label = {};
  std::string y_label = {};
  std::vector<Series> series = {};
  /// A logarithmic axis leaves out the points at or below 0.
  bool log_x = false;
  bool log_y = false;
  /// Shaded in SVG, beneath the series. Class k takes the colour of the k-th series of points, and
  /// a negative class takes none.
  std::optional<Regions> regions = {};
};

/// The figure as lines for a terminal.
std::string to_text(const Figure& figure, const TextOptions& options = {});

struct SvgOptions {
  /// The size of each figure in pixels, labels included: from 240 by 200, to 10,000 by 10,000.
  int width = 560;
  int height = 400;
  /// How many figures stand side by side.
  int columns = 2;
};

/// An SVG document, for `io::write_file`.
std::string to_svg(const Figure& figure, const SvgOptions& options = {});
std::string to_svg(const std::vector<Figure>& figures, const SvgOptions& options = {});

}  // namespace jiffy::plot
