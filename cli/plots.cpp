#include "plots.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/plot/decision.hpp"
#include "jiffy/plot/figure.hpp"
#include "jiffy/transform/jit.hpp"
#include "terminal.hpp"

namespace jiffy::cli {
namespace {

/// More classes than this would share markers.
constexpr std::size_t kMostClassesDrawn = 8;

plot::Figure loss_figure(const History& history) {
  return {
      .title = "Training loss",
      .x_label = "epoch",
      .series = {{.x = arange(1, std::ssize(history.losses) + 1), .y = asarray(history.losses)}},
      .log_y = true};
}

/// The predicted class at each of these x, at one y.
Tensor classify_row(const Model& model, const Tensor& xs, const Tensor& y) {
  return argmax(model(stack({xs, broadcast_to(y, xs.shape())}, 1)), 1);
}

plot::Series boundary(const Model& model, const Tensor& points, const Options& options) {
  constexpr std::int64_t kColumns = 160;
  constexpr std::int64_t kRows = 80;
  const std::vector<double> low = min(points, 0).to_vector<double>();
  const std::vector<double> high = max(points, 0).to_vector<double>();
  const Tensor xs = linspace(low[0], high[0], kColumns, float64);
  const Tensor ys = linspace(low[1], high[1], kRows, float64);
  eval(xs, ys);
  const auto classify = jit(classify_row, options);
  std::vector<std::int64_t> classes;
  for (std::int64_t row = 0; row < kRows; ++row) {
    const auto found = classify(model, xs, ys(row)).to_vector<std::int64_t>();
    classes.insert(classes.end(), found.begin(), found.end());
  }
  plot::Series line = plot::decision_boundary(xs, ys, asarray(classes, {kRows, kColumns}));
  line.label = "boundary";
  return line;
}

plot::Figure boundary_figure(const Model& model, const Dataset& dataset, const Options& options) {
  const Slice shown = slice(0, 400);
  const std::vector<double> points = dataset.test.x(shown).to_vector<double>();
  const std::vector<std::size_t> labels = dataset.test.y(shown).to_vector<std::size_t>();
  plot::Figure figure{.title = "Decision boundary and test points",
                      .x_label = dataset.inputs[0],
                      .y_label = dataset.inputs[1]};
  for (std::size_t label = 0; label < dataset.classes.size(); ++label) {
    std::vector<double> xs;
    std::vector<double> ys;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (labels[row] != label) continue;
      xs.push_back(points[2 * row]);
      ys.push_back(points[(2 * row) + 1]);
    }
    figure.series.push_back({.x = asarray(xs),
                             .y = asarray(ys),
                             .style = plot::Style::points,
                             .label = dataset.classes[label]});
  }
  figure.series.push_back(boundary(model, dataset.test.x(shown), options));
  return figure;
}

}  // namespace

std::string draw_plots(const Model& model, const Dataset& dataset, const History& history,
                       const Options& options) {
  const Terminal terminal = terminal_of(STDOUT_FILENO);
  const auto draw = [&](const plot::Figure& figure, int height) {
    return plot::to_text(figure, {.width = std::clamp(terminal.columns - 1, 24, 76),
                                  .height = height,
                                  .unicode = terminal.unicode,
                                  .color = terminal.color}) +
           "\n";
  };
  std::string text;
  if (history.losses.size() > 1) text += draw(loss_figure(history), 12);
  if (dataset.is_classification() && dataset.classes.size() <= kMostClassesDrawn &&
      dataset.inputs.size() == 2) {
    text += draw(boundary_figure(model, dataset, options), 23);
  }
  return text;
}

}  // namespace jiffy::cli
