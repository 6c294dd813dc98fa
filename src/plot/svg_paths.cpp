#include "plot/svg_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <unordered_set>
#include <vector>

namespace jiffy::plot {
namespace {

/// Squares of pixels, each of which may hold one mark.
class Occupancy {
 public:
  explicit Occupancy(double side) : side_(side) {}

  /// Whether the pixel's square was free.
  bool take(Position pixel) {
    const auto index = [&](double value) { return static_cast<std::uint64_t>(value / side_); };
    return taken_.insert(index(pixel.x) << 32 | index(pixel.y)).second;
  }

 private:
  double side_;
  std::unordered_set<std::uint64_t> taken_;
};

std::string stroke_path(std::span<const Position> pixels) {
  std::string path;
  while (!pixels.empty()) {
    const double column = std::floor(pixels.front().x);
    const auto end =
        std::ranges::find_if(pixels, [&](Position pixel) { return std::floor(pixel.x) != column; });
    const auto [highest, lowest] =
        std::ranges::minmax_element(pixels.begin(), end, {}, &Position::y);
    std::array kept = {pixels.begin(), std::min(highest, lowest), std::max(highest, lowest),
                       end - 1};
    for (const auto pixel : std::span(kept.begin(), std::ranges::unique(kept).begin())) {
      path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', pixel->x, pixel->y);
    }
    pixels = {end, pixels.end()};
  }
  return path;
}

/// The edges of the cells around grid lines: halfway between them, and at the two ends.
std::vector<double> cell_edges(const std::vector<double>& centres) {
  std::vector<double> edges(centres.size() + 1, centres.front());
  for (std::size_t at = 1; at < centres.size(); ++at) {
    edges[at] = std::midpoint(centres[at - 1], centres[at]);
  }
  edges.back() = centres.back();
  return edges;
}

}  // namespace

Position Box::place(Position position) const {
  return {.x = std::lerp(left, right, position.x), .y = std::lerp(bottom, top, position.y)};
}

std::string line_path(const Trace& trace, const Box& box) {
  std::string path;
  std::vector<Position> stroke;
  Occupancy dots(3);
  const auto end_stroke = [&] {
    if (stroke.size() > 1) path += stroke_path(stroke);
    // A line of no length would be too small to see, so it is drawn as a ring.
    if (stroke.size() == 1 && dots.take(stroke.front())) {
      path += stroke_path(stroke) + "m-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0";
    }
    stroke.clear();
  };
  for (const std::optional<Position>& point : trace.points) {
    if (point) {
      stroke.push_back(box.place(*point));
    } else {
      end_stroke();
    }
  }
  end_stroke();
  return path;
}

std::string marker_path(Position pixel, Pen pen) {
  // A disc, two triangles, a square and a diamond, which can be told apart without colour.
  constexpr std::array kShapes = {"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "m0-4l3.5 6.5h-7z",
                                  "m-2.5-2.5h5v5h-5z", "m0-4l4 4-4 4-4-4z", "m0 4l3.5-6.5h-7z"};
  return fmt::format("M{:.1f} {:.1f}{}", pixel.x, pixel.y, kShapes[pen.number % kShapes.size()]);
}

std::string markers_path(const Trace& trace, const Box& box) {
  std::string path;
  Occupancy markers(3);
  for (const std::optional<Position>& point : trace.points) {
    if (point && markers.take(box.place(*point))) path += marker_path(box.place(*point), trace.pen);
  }
  return path;
}

std::map<std::int64_t, std::string> region_paths(const ClassGrid& grid, const Box& box) {
  std::map<std::int64_t, std::string> paths;
  if (grid.classes.empty()) return paths;
  const std::vector<double> across = cell_edges(grid.x);
  const std::vector<double> up = cell_edges(grid.y);
  const std::size_t width = grid.x.size();
  for (std::size_t row = 0; row < grid.y.size(); ++row) {
    const auto classes = std::span(grid.classes).subspan(row * width, width);
    for (std::size_t start = 0, end = 0; start < width; start = end) {
      while (end < width && classes[end] == classes[start]) ++end;
      if (classes[start] < 0) continue;
      const Position from = box.place({.x = across[start], .y = up[row]});
      const Position to = box.place({.x = across[end], .y = up[row + 1]});
      paths[classes[start]] +=
          fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z", from.x, from.y, to.x, to.y);
    }
  }
  return paths;
}

}  // namespace jiffy::plot
