#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/plot/decision.hpp"
#include "plot/scene.hpp"

// The boundary is a graph. It has a knot between each two neighbours of the grid that differ, and
// the knots on the sides of one square are linked. A knot may slide between its two neighbours, so
// pulling the links tight takes out the staircase and puts no grid point on the wrong side.

namespace jiffy::plot {
namespace {

struct Knot {
  /// The ends of the segment on which it may slide.
  Position from;
  Position to;
  Position at;
  std::vector<std::size_t> links = {};
};

constexpr std::size_t kNoKnot = std::numeric_limits<std::size_t>::max();

Position halfway(Position a, Position b) {
  return {.x = std::midpoint(a.x, b.x), .y = std::midpoint(a.y, b.y)};
}

std::vector<Knot> tie_knots(const ClassGrid& grid) {
  const std::size_t width = grid.x.size();
  const auto position = [&](std::size_t at) {
    return Position{.x = grid.x[at % width], .y = grid.y[at / width]};
  };
  std::vector<Knot> knots;
  const auto add = [&](Position from, Position to) {
    knots.push_back({.from = from, .to = to, .at = halfway(from, to)});
    return knots.size() - 1;
  };
  const auto between = [&](std::size_t a, std::size_t b) {
    return grid.classes[a] == grid.classes[b] ? kNoKnot : add(position(a), position(b));
  };
  const auto link = [&](std::size_t a, std::size_t b) {
    knots[a].links.push_back(b);
    knots[b].links.push_back(a);
  };

  // For each grid point, the knots towards the column and the row before it.
  std::vector<std::size_t> left(grid.classes.size(), kNoKnot);
  std::vector<std::size_t> below(grid.classes.size(), kNoKnot);
  for (std::size_t at = 0; at < grid.classes.size(); ++at) {
    if (at % width > 0) left[at] = between(at - 1, at);
    if (at >= width) below[at] = between(at - width, at);
    if (at % width == 0 || at < width) continue;
    std::vector<std::size_t> sides = {left[at], left[at - width], below[at], below[at - 1]};
    std::erase(sides, kNoKnot);
    if (sides.size() == 2) link(sides[0], sides[1]);
    if (sides.size() <= 2) continue;
    const Position centre = halfway(position(at - width - 1), position(at));
    const std::size_t junction = add(centre, centre);
    for (const std::size_t side : sides) link(junction, side);
  }
  return knots;
}

/// Slides a knot as near as it may go to the line through `a` and `b`.
void straighten(Knot& knot, Position a, Position b) {
  const auto side_of = [&](Position point) {
    return ((b.x - a.x) * (point.y - a.y)) - ((b.y - a.y) * (point.x - a.x));
  };
  const double crossing = side_of(knot.from) / (side_of(knot.from) - side_of(knot.to));
  if (!std::isfinite(crossing)) return;
  // Short of the ends, or a loop around one grid point would close up.
  const double along = std::clamp(crossing, 0.1, 0.9);
  knot.at = {.x = std::lerp(knot.from.x, knot.to.x, along),
             .y = std::lerp(knot.from.y, knot.to.y, along)};
}

void pull_tight(std::vector<Knot>& knots) {
  // Enough to even out the steps of a shallow slope. Many more would flatten curves.
  constexpr int kPulls = 6;
  for (int pull = 0; pull < kPulls; ++pull) {
    for (Knot& knot : knots) {
      if (knot.links.size() == 2) {
        straighten(knot, knots[knot.links[0]].at, knots[knot.links[1]].at);
      }
    }
  }
}

/// Strokes along every link, with a break after each. It uses the links up.
Series stroke_links(std::vector<Knot>& knots) {
  constexpr double kBreak = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> xs;
  std::vector<double> ys;
  const auto add = [&](Position point) {
    xs.push_back(point.x);
    ys.push_back(point.y);
  };
  const auto stroke_from = [&](std::size_t at) {
    add(knots[at].at);
    while (!knots[at].links.empty()) {
      const std::size_t next = knots[at].links.back();
      knots[at].links.pop_back();
      std::erase(knots[next].links, at);
      at = next;
      add(knots[at].at);
    }
    add({.x = kBreak, .y = kBreak});
  };
  // Starting from loose ends keeps each line in one stroke. Only loops are left after that.
  for (std::size_t at = 0; at < knots.size(); ++at) {
    if (knots[at].links.size() % 2 == 1) stroke_from(at);
  }
  for (std::size_t at = 0; at < knots.size(); ++at) {
    if (!knots[at].links.empty()) stroke_from(at);
  }
  return {.x = asarray(xs), .y = asarray(ys)};
}

}  // namespace

Series decision_boundary(const Tensor& x, const Tensor& y, const Tensor& classes) {
  std::vector<Knot> knots =
      tie_knots(read_grid("decision_boundary", {.x = x, .y = y, .classes = classes}));
  pull_tight(knots);
  return stroke_links(knots);
}

}  // namespace jiffy::plot
