#include "fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/optim/adam.hpp"
#include "jiffy/transform/grad.hpp"
#include "jiffy/transform/jit.hpp"
#include "terminal.hpp"

namespace jiffy::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// An untrained model's loss is about 1, or the logarithm of the number of classes.
constexpr double kDivergedLoss = 100;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

struct Schedule {
  std::int64_t batch;
  std::int64_t steps_per_epoch;
  std::int64_t epochs;
};

Schedule plan(std::int64_t rows, const TrainArguments& arguments) {
  constexpr std::int64_t kEnoughSteps = 3000;
  const std::int64_t batch = std::min(arguments.batch.value_or(rows < 10'000 ? 32 : 128), rows);
  const std::int64_t steps = (rows + batch - 1) / batch;
  const std::int64_t epochs = std::clamp<std::int64_t>(kEnoughSteps / steps, 10, 100);
  return {.batch = batch, .steps_per_epoch = steps, .epochs = arguments.epochs.value_or(epochs)};
}

Tensor batch_loss(const Model& model, const Tensor& x, const Tensor& y) {
  return mean_loss(model, model(x), y);
}

/// Learns from these rows, and adds each one's loss to the total.
void train_step(Model& model, optim::Adam& adam, Tensor& total, const data::Examples& examples,
                const Tensor& rows) {
  const auto [loss, gradients] =
      value_and_grad(batch_loss)(model, take(examples.x, rows), take(examples.y, rows));
  adam.update(model, gradients);
  total += astype(loss, float64) * rows.size();
}

/// Adds these rows' losses, and the number classified correctly, to the totals.
void test_step(const Model& model, Tensor& loss, Tensor& correct, const Tensor& x,
               const Tensor& y) {
  const Tensor outputs = model(x);
  loss += astype(mean_loss(model, outputs, y), float64) * y.size();
  if (!model.target->has_value()) correct += sum(argmax(outputs, 1) == y);
}

}  // namespace

History fit(Model& model, const Dataset& dataset, const TrainArguments& arguments, Rng& rng) {
  const std::int64_t rows = dataset.train.y.size();
  const auto [batch, steps_per_epoch, epochs] = plan(rows, arguments);
  const auto all_steps = static_cast<double>(epochs * steps_per_epoch);
  optim::Adam adam(model);
  eval(model, adam);
  const auto step = jit(train_step, arguments.options);

  History history{.batch = batch};
  ProgressBar progress(epochs, steps_per_epoch);
  const Clock::time_point start = Clock::now();
  for (std::int64_t epoch = 1; epoch <= epochs; ++epoch) {
    const Tensor order = asarray(permutation(rows, rng));
    Tensor total = asarray<double>({0}, {});
    for (std::int64_t first = 0; first < rows; first += batch) {
      adam.rate = arguments.rate * (1 - (static_cast<double>(history.steps) / all_steps));
      const std::size_t programs = step.compile_count();
      const Clock::time_point step_start = Clock::now();
      step(model, adam, total, dataset.train, order(slice(first, first + batch)));
      if (step.compile_count() != programs) history.compile_seconds += seconds_since(step_start);
      progress.set_steps_done(++history.steps);
    }
    const double loss = total.item<double>() / static_cast<double>(rows);
    // A finite loss may yet come down, as the rate falls.
    if (!std::isfinite(loss) || (epoch == epochs && loss > kDivergedLoss)) {
      throw Error(
          fmt::format("training diverged: the loss in epoch {} is {:.3g}; try a --rate below {}",
                      epoch, loss, arguments.rate));
    }
    history.losses.push_back(loss);
    progress.set_loss(loss);
  }
  history.train_seconds = seconds_since(start) - history.compile_seconds;
  return history;
}

Score test(const Model& model, const Dataset& dataset, const Options& options) {
  constexpr std::int64_t kBatch = 500;
  const auto step = jit(test_step, options);
  Tensor total = zeros({}, float64);
  Tensor correct = zeros({}, int64);
  for (std::int64_t first = 0; first < dataset.test.y.size(); first += kBatch) {
    const Slice part = slice(first, first + kBatch);
    step(model, total, correct, dataset.test.x(part), dataset.test.y(part));
  }
  const auto rows = static_cast<double>(dataset.test.y.size());
  const double loss = total.item<double>() / rows;
  if (!std::isfinite(loss)) {
    throw Error(
        "the test loss is not finite: either training diverged, so try a lower --rate, or a "
        "test row lies far outside the training rows");
  }
  const std::optional<Standardizer>& target = *model.target;
  return {.loss = loss,
          .metric = target ? std::sqrt(loss) / target->scale.item<double>()
                           : correct.item<double>() / rows};
}

}  // namespace jiffy::cli
