#include "plots.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/plot/decision.hpp"
#include "jiffy/plot/figure.hpp"

namespace jiffy::cli {
namespace {

/// More classes than this would share markers.
constexpr std::size_t kMostClassesDrawn = 8;
constexpr std::int64_t kMostPointsDrawn = 500;

plot::Figure loss_figure(const train::History& history) {
  const Tensor epochs = arange(1, std::ssize(history.epoch_losses) + 1);
  const plot::Style style = epochs.size() > 1 ? plot::Style::line : plot::Style::points;
  plot::Figure figure{.title = "Loss",
                      .x_label = "epoch",
                      .series = {{.x = epochs,
                                  .y = asarray(history.epoch_losses),
                                  .style = style,
                                  .label = "training"}},
                      .log_y = true};
  if (!history.scores.empty()) {
    // Without colour, two lines would look alike.
    figure.series.push_back({.x = epochs,
                             .y = asarray(history.scores),
                             .style = plot::Style::points,
                             .label = "validation"});
  }
  return figure;
}

plot::Figure regression_figure(const std::string& name, const Tensor& actual,
                               const Tensor& predicted) {
  const Tensor ends = stack({min(actual), max(actual)});
  return {.title = "Predictions for the test rows",
          .x_label = "actual " + name,
          .y_label = "predicted",
          .series = {{.x = ends, .y = ends},
                     {.x = actual, .y = predicted, .style = plot::Style::points}}};
}

std::optional<plot::Figure> test_figure(const data::Dataset& dataset, const Outcome& outcome) {
  // Evenly, since the rows may be sorted.
  const Slice shown = slice({}, {}, 1 + ((dataset.test.y.size() - 1) / kMostPointsDrawn));
  const data::Target& target = dataset.target;
  if (target.task() == data::Task::regression) {
    return regression_figure(target.name, dataset.test.y(shown), outcome.test.predicted(shown));
  }
  const std::vector<data::Input>& inputs = dataset.encoder.inputs;
  const auto is_number = [](const data::Input& input) {
    return input.kind == io::ColumnKind::number;
  };
  if (target.classes.size() > kMostClassesDrawn || dataset.encoder.shape != Shape{2} ||
      !std::ranges::all_of(inputs, is_number)) {
    return std::nullopt;
  }
  return plot::decision_figure(
      dataset.test.x(shown), dataset.test.y(shown),
      [&](const Tensor& points) { return outcome.model.predict(points).values; },
      {.title = "Decision boundary and test points",
       .x_label = inputs.empty() ? "x[0]" : inputs[0].name,
       .y_label = inputs.empty() ? "x[1]" : inputs[1].name,
       .class_names = target.classes});
}

}  // namespace

std::string plots_as_text(const Plan& plan, const Outcome& outcome) {
  const auto draw = [](const plot::Figure& figure, int height) {
    return plot::to_text(figure, plot::terminal_options(height)) + "\n";
  };
  std::string text = plan.epochs > 1 ? draw(loss_figure(outcome.result), 13) : "";
  if (const std::optional<plot::Figure> figure = test_figure(plan.dataset, outcome)) {
    text += draw(*figure, figure->regions ? 23 : 15);
  }
  return text;
}

std::string plots_as_svg(const Plan& plan, const Outcome& outcome) {
  std::vector<plot::Figure> figures = {loss_figure(outcome.result)};
  if (const std::optional<plot::Figure> figure = test_figure(plan.dataset, outcome)) {
    figures.push_back(*figure);
  }
  return plot::to_svg(figures);
}

}  // namespace jiffy::cli
