#include "train.hpp"

#include <fmt/format.h>

#include <cmath>
#include <exception>
#include <optional>
#include <string>

#include "console.hpp"
#include "fit.hpp"
#include "jiffy/compile/backends.hpp"
#include "jiffy/data/metrics.hpp"
#include "jiffy/io/write_file.hpp"
#include "jiffy/train/ranks.hpp"
#include "plots.hpp"
#include "report.hpp"

namespace jiffy::cli {
namespace {

/// Calls `prepare` on every rank, and returns what it gave on rank 0. If it throws on rank 0, every
/// rank throws; another rank that fails alone says why, since rank 0 cannot.
template <class Function>
bool on_every_rank(Function prepare) {
  std::string verdict;
  try {
    verdict = prepare() ? "true" : "false";
  } catch (const std::exception& error) {
    if (train::broadcast("failed") != "failed") {
      complain(fmt::format("rank {}: {}", train::rank(), error.what()));
    }
    throw;
  }
  verdict = train::broadcast(verdict);
  if (verdict == "failed") throw Error("rank 0 could not start");
  return verdict == "true";
}

void test(const data::Dataset& dataset, Outcome& outcome) {
  outcome.test = outcome.model.evaluate(dataset.test);
  if (!std::isfinite(outcome.test.loss)) {
    throw Error(
        "the test loss is not finite: either training diverged, so try a lower --rate, or a "
        "test row lies far outside the training rows");
  }
  const bool classifies = dataset.target.task() == data::Task::classification;
  outcome.baseline = classifies ? data::baseline_accuracy(dataset.train.y, dataset.test.y)
                                : data::baseline_rmse(dataset.train.y, dataset.test.y);
  if (classifies ? outcome.test.score <= outcome.baseline
                 : outcome.test.score >= outcome.baseline) {
    warn(
        "the model does no better than the baseline; try a lower --rate or more --epochs, and look "
        "for wrong cells");
  }
}

void report(const Plan& plan, const Outcome& outcome) {
  const TrainArguments& arguments = plan.arguments;
  if (arguments.plot) io::write_file(*arguments.plot, plots_as_svg(plan, outcome));
  const std::optional<Profile>& profile = outcome.result.profile;
  if (arguments.profile && !profile)
    warn("the run had already finished, so it has no step to profile");
  if (arguments.json) {
    print(json_report(plan, outcome));
  } else {
    print((profile ? to_string(*profile) + "\n" : "") + plots_as_text(plan, outcome) +
          describe_outcome(plan, outcome));
  }
}

}  // namespace

void run_train(const TrainArguments& arguments) {
  const ScopedOptions scope(arguments.options);
  const bool leads = train::rank() == 0;
  Rng rng(arguments.seed);
  Plan plan;
  std::optional<RunFile> file;
  const std::optional<data::TableModel> earlier = model_of_earlier_format(arguments);
  const bool had_finished = on_every_rank([&] {
    selected_backend();
    if (leads && arguments.plot) io::check_writable(*arguments.plot);
    plan = make_plan(arguments, rng, earlier);
    if (leads && arguments.out) file.emplace(plan);
    return file && file->finished();
  });
  if (leads) {
    for (const std::string& warning : plan.dataset.warnings) warn(warning);
    if (!arguments.json) print(describe_plan(plan));
  }

  Outcome outcome{.model = {.encoder = plan.dataset.encoder,
                            .target = plan.dataset.target,
                            .network = data::TableNetwork(plan.dataset.encoder, arguments.layers,
                                                          plan.dataset.target, rng, plan.dtype())},
                  .had_finished = had_finished,
                  .was_resumed = file && !file->checkpoint().empty()};
  // Another machine could round the encoder's means differently.
  if (file && file->model()) outcome.model = *file->model();
  if (!had_finished) outcome.result = fit_model(outcome.model, plan, file ? &*file : nullptr);
  if (!leads) return;
  if (had_finished) {
    outcome.result = {*file->finished()};
  } else if (file) {
    file->save_finished(outcome.model, outcome.result);
    outcome.backup = file->backup();
  }
  test(plan.dataset, outcome);
  report(plan, outcome);
}

}  // namespace jiffy::cli
