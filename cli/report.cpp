#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "jiffy/base/quantities.hpp"
#include "jiffy/compile/backends.hpp"
#include "jiffy/data/metrics.hpp"
#include "jiffy/plot/table.hpp"
#include "jiffy/train/ranks.hpp"

namespace jiffy::cli {
namespace {

/// With more, the matrix would be wider than a terminal.
constexpr std::size_t kMostClassesTabulated = 12;

std::string headed(const char* heading, const std::string& line) {
  return fmt::format("{:<9} {}\n", heading, plot::printable(line));
}

std::string counted(std::int64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_rows(const Plan& plan) {
  const data::Dataset& dataset = plan.dataset;
  std::string text = fmt::format("{}: {} to train on, {} to validate, {} to test", plan.source,
                                 counted(dataset.train.y.size(), "row"),
                                 dataset.validation.y.size(), dataset.test.y.size());
  if (dataset.rows_without_target == 0) return text;
  return text + fmt::format("; {} with no target left out", dataset.rows_without_target);
}

std::string column_table(const std::vector<data::ColumnNote>& columns) {
  plot::Table table{.headers = {"Column", "Use", "Detail"},
                    .align = {plot::Align::left, plot::Align::left, plot::Align::left}};
  table.rows.reserve(columns.size());
  for (const auto& [name, role, detail] : columns) {
    table.rows.push_back({fmt::format("{:.40}", name), role, detail});
  }
  return plot::to_text(table, plot::terminal_options());
}

std::string confusion_table(const Plan& plan, const Outcome& outcome) {
  const std::vector<std::string>& classes = plan.dataset.target.classes;
  const Tensor counts =
      data::confusion_matrix(plan.dataset.test.y, outcome.test.predicted, std::ssize(classes));
  const std::size_t room = 60 / classes.size();
  // Names that are cut short could look alike, so long ones are numbered instead.
  const bool are_short =
      std::ranges::all_of(classes, [&](const std::string& name) { return name.size() <= room; });
  plot::Table table{.headers = {"Test rows: actual \\ predicted"}, .align = {plot::Align::left}};
  for (std::size_t at = 0; at < classes.size(); ++at) {
    const std::string label = are_short ? classes[at] : fmt::format("({})", at + 1);
    table.headers.push_back(label);
    std::vector<std::string>& row = table.rows.emplace_back();
    row.push_back(are_short ? label : fmt::format("{} {:.50}", label, classes[at]));
    for (const std::int64_t count : counts(at).to_vector<std::int64_t>()) {
      row.push_back(std::to_string(count));
    }
  }
  return plot::to_text(table, plot::terminal_options());
}

std::string describe_time(const Plan& plan, const Outcome& outcome) {
  if (outcome.had_finished) return "none: the run had already finished";
  std::string text =
      fmt::format("{} to compile, {} to {}, on the {} back end",
                  format_duration(outcome.result.compile_seconds),
                  format_duration(outcome.result.train_seconds),
                  outcome.was_resumed ? "train from the checkpoint" : "train", selected_backend());
  if (plan.arguments.streams > 1) text += fmt::format(", in {} streams", plan.arguments.streams);
  if (train::world_size() > 1) text += fmt::format(", on {} ranks", train::world_size());
  return text;
}

std::string describe_losses(const Plan& plan, const Outcome& outcome) {
  const train::History& history = outcome.result;
  const std::size_t epoch = outcome.kept_epoch();
  std::string text = fmt::format("{} of {}, {}", epoch, plan.epochs,
                                 history.best_epoch ? "the best by validation" : "the last");
  if (history.skipped_steps > 0) {
    text += fmt::format("; {} skipped for overflow", counted(history.skipped_steps, "step"));
  }
  return headed("Epoch", text) +
         headed("Loss", fmt::format("{:.4g} in training, {}{:.4g} in the test",
                                    history.epoch_losses[epoch - 1],
                                    history.best_epoch ? fmt::format("{:.4g} in validation, ",
                                                                     history.scores[epoch - 1])
                                                       : "",
                                    outcome.test.loss));
}

std::string describe_score(const Plan& plan, const Outcome& outcome) {
  const double score = outcome.test.score;
  if (plan.dataset.target.task() == data::Task::regression) {
    return fmt::format("test RMSE {:.5g}, against {:.5g} for always guessing the mean", score,
                       outcome.baseline);
  }
  return fmt::format(
      "test accuracy {:.2f}%, against {:.2f}% for always guessing the commonest class", 100 * score,
      100 * outcome.baseline);
}

}  // namespace

std::string describe_plan(const Plan& plan) {
  const data::Dataset& dataset = plan.dataset;
  const data::Target& target = dataset.target;
  std::string text = dataset.columns.empty() ? "" : column_table(dataset.columns) + "\n";
  text += headed("Data", describe_rows(plan));
  for (const std::string& note : dataset.notes) text += headed("", note);
  if (dataset.columns.empty()) {
    text +=
        headed("Inputs",
               fmt::format("arrays of shape {}, standardised {}", to_string(dataset.encoder.shape),
                           dataset.encoder.shape.size() > 1 ? "all alike" : "one by one"));
  }
  text += headed(
      "Task",
      fmt::format(
          "{} of '{}'{}{}", to_string(target.task()), target.name,
          target.classes.empty() ? "" : fmt::format(" into {} classes", target.classes.size()),
          plan.arguments.data && !dataset.columns.empty() && !plan.arguments.reading.target
              ? " (the last column; --target chooses another)"
              : ""));
  text += headed("Network", fmt::format("{}, for {} in batches of {}", fmt::join(plan.widths, "-"),
                                        counted(plan.epochs, "epoch"), plan.batch));
  if (!plan.arguments.out) text += headed("Model", "will not be saved; --out FILE would keep it");
  return text + "\n";
}

std::string describe_outcome(const Plan& plan, const Outcome& outcome) {
  const std::size_t classes = plan.dataset.target.classes.size();
  std::string text;
  if (classes > 0 && classes <= kMostClassesTabulated)
    text += confusion_table(plan, outcome) + "\n";
  text += headed("Time", describe_time(plan, outcome)) + describe_losses(plan, outcome);
  if (const std::optional<std::string>& out = plan.arguments.out) {
    text += headed("Model", outcome.backup ? fmt::format("saved in {}; the earlier one is now {}",
                                                         *out, *outcome.backup)
                                           : "saved in " + *out);
  }
  return text + headed("Result", describe_score(plan, outcome));
}

}  // namespace jiffy::cli
