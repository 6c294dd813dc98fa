#include "train.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "dataset.hpp"
#include "fit.hpp"
#include "jiffy/compile/backends.hpp"
#include "model.hpp"
#include "plots.hpp"
#include "terminal.hpp"

namespace jiffy::cli {
namespace {

struct Run {
  std::string backend;
  History history;
  Score score;
};

const char* task_of(const Dataset& dataset) {
  return dataset.is_classification() ? "classification" : "regression";
}

/// Every string here is one of Jiffy's own names, and every number is finite.
std::string json_report(const Dataset& dataset, const Run& run) {
  std::string fields;
  const auto add = [&](const char* key, const auto& value) {
    fields += fmt::format(R"({}"{}": {})", fields.empty() ? "" : ", ", key, value);
  };
  add("task", fmt::format(R"("{}")", task_of(dataset)));
  add("backend", fmt::format(R"("{}")", run.backend));
  add("rows", dataset.train.y.size() + dataset.test.y.size());
  add("train_rows", dataset.train.y.size());
  add("test_rows", dataset.test.y.size());
  add("inputs", dataset.train.x.shape(1));
  if (dataset.is_classification()) add("classes", dataset.classes.size());
  add("epochs", run.history.losses.size());
  add("batch", run.history.batch);
  add("steps", run.history.steps);
  add("train_loss", run.history.losses.back());
  add("test_loss", run.score.loss);
  add(dataset.is_classification() ? "test_accuracy" : "test_rmse", run.score.metric);
  add("compile_s", fmt::format("{:.6f}", run.history.compile_seconds));
  add("train_s", fmt::format("{:.6f}", run.history.train_seconds));
  return "{" + fields + "}\n";
}

std::string duration(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1000 * seconds) : fmt::format("{:.2f} s", seconds);
}

std::string text_report(const std::string& source, const Dataset& dataset, const Model& model,
                        const Run& run) {
  std::string text;
  const auto add = [&](const char* heading, const std::string& line) {
    text += fmt::format("{:<9} {}\n", heading, one_line(line));
  };
  std::string widths = std::to_string(dataset.train.x.shape(1));
  for (const nn::Linear& layer : model.layers) widths += fmt::format("-{}", layer.weight.shape(0));
  const History& history = run.history;
  const bool classifies = dataset.is_classification();

  add("Data", fmt::format("{}: {} rows to train on, {} to test", source, dataset.train.y.size(),
                          dataset.test.y.size()));
  add("Task",
      fmt::format("{} of '{}'{}", task_of(dataset), dataset.target,
                  classifies ? fmt::format(" into {} classes", dataset.classes.size()) : ""));
  add("Network",
      fmt::format("{}, trained for {} epoch{} in batches of {}", widths, history.losses.size(),
                  history.losses.size() == 1 ? "" : "s", history.batch));
  add("Time",
      fmt::format("{} to compile, {} to train, on the {} back end",
                  duration(history.compile_seconds), duration(history.train_seconds), run.backend));
  add("Loss",
      fmt::format("{:.4g} in training, {:.4g} in the test", history.losses.back(), run.score.loss));
  add("Result", classifies ? fmt::format("test accuracy {:.2f}%", 100 * run.score.metric)
                           : fmt::format("test RMSE {:.5g}", run.score.metric));
  return text;
}

}  // namespace

std::string train(const TrainArguments& arguments) {
  const Options& options = arguments.options;
  const std::string backend = selected_backend(options);
  // Work outside `jit` takes no options, and must not run on another back end.
  if (!options.backend.empty()) ::setenv("JIFFY_BACKEND", backend.c_str(), 1);

  Rng rng(arguments.seed);
  const Dataset dataset = load_dataset(arguments, rng);
  for (const std::string& warning : dataset.warnings) {
    std::fprintf(stderr, "jiffy: warning: %s\n", one_line(warning).c_str());
  }
  Model model(dataset, arguments.layers, rng, options);
  const Run run{.backend = backend,
                .history = fit(model, dataset, arguments, rng),
                .score = test(model, dataset, options)};
  if (arguments.json) return json_report(dataset, run);
  return draw_plots(model, dataset, run.history, options) +
         text_report(arguments.data.value_or("half-moons"), dataset, model, run);
}

}  // namespace jiffy::cli
