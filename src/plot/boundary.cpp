#include <cstddef>
#include <limits>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/plot/figure.hpp"

namespace jiffy::plot {
namespace {

/// The edges of the cells around grid positions: halfway between them, and at the two ends.
std::vector<double> cell_edges(const Tensor& positions) {
  const std::vector<double> centres = positions.to_vector<double>();
  if (centres.empty()) return {};
  std::vector<double> edges = {centres.front()};
  for (std::size_t at = 1; at < centres.size(); ++at) {
    edges.push_back((centres[at - 1] + centres[at]) / 2);
  }
  edges.push_back(centres.back());
  return edges;
}

}  // namespace

Series decision_boundary(const Tensor& x, const Tensor& y, const Tensor& classes) {
  if (x.ndim() != 1 || y.ndim() != 1 || classes.shape() != Shape(y.size(), x.size())) {
    throw Error(
        "decision_boundary: x, y and the classes must have shapes [m], [n] and [n, m], not " +
        to_string(x.shape()) + ", " + to_string(y.shape()) + " and " + to_string(classes.shape()));
  }
  if (is_floating(classes.dtype())) {
    throw Error("decision_boundary: the classes must be integers or bools, not " +
                to_string(classes.dtype()) + "; take an argmax, or compare with a threshold");
  }
  const std::vector<double> across = cell_edges(x);
  const std::vector<double> up = cell_edges(y);
  const std::vector<std::int64_t> grid = classes.to_vector<std::int64_t>();
  const auto width = static_cast<std::size_t>(x.size());

  constexpr double kBreak = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> xs;
  std::vector<double> ys;
  for (std::size_t at = 0; at < grid.size(); ++at) {
    const std::size_t row = at / width;
    const std::size_t column = at % width;
    if (column > 0 && grid[at] != grid[at - 1]) {
      xs.insert(xs.end(), {across[column], across[column], kBreak});
      ys.insert(ys.end(), {up[row], up[row + 1], kBreak});
    }
    if (row > 0 && grid[at] != grid[at - width]) {
      xs.insert(xs.end(), {across[column], across[column + 1], kBreak});
      ys.insert(ys.end(), {up[row], up[row], kBreak});
    }
  }
  return {.x = asarray(xs), .y = asarray(ys)};
}

}  // namespace jiffy::plot
