#include "fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string>

#include "jiffy/optim/adam.hpp"
#include "jiffy/optim/schedule.hpp"
#include "jiffy/train/fit.hpp"
#include "jiffy/transform/jit.hpp"

namespace jiffy::cli {
namespace {

std::atomic<bool> stop_requested = false;

/// While it lives, Ctrl-C and `kill` ask the run to stop, rather than end the process.
class StopOnSignal {
 public:
  StopOnSignal() = default;
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal() {
    std::signal(SIGINT, interrupt_);
    std::signal(SIGTERM, terminate_);
  }

 private:
  using Handler = void (*)(int);
  static void request(int /*signal*/) { stop_requested = true; }

  Handler interrupt_ = std::signal(SIGINT, request);
  Handler terminate_ = std::signal(SIGTERM, request);
};

struct Rows {
  data::NetworkInput x;
  Tensor y;
  JIFFY_FIELDS(x, y);
};

/// Bytes, as of images, are left for each step to encode: as features they would take four times
/// the memory.
Rows prepared(const data::TableModel& model, const data::Examples& examples, DType dtype) {
  Rows result{.x = size_of(examples.x.dtype()) == 1
                       ? data::NetworkInput{.features = examples.x}
                       : model.encoder.network_input(examples.x, dtype),
              .y = model.target.encode(examples.y, dtype)};
  eval(result);
  return result;
}

std::string divergence_message(const train::Diverged& diverged, const TrainArguments& arguments) {
  return fmt::format(
      "training diverged in epoch {}, with a loss of {:.3g}; try a --rate below {:g}, such as "
      "{:g}{}",
      diverged.epoch, diverged.loss, arguments.rate,
      std::min(arguments.rate / 10, TrainArguments().rate),
      arguments.precision.values == float16 ? ", or --precision bfloat16" : "");
}

}  // namespace

train::FitResult fit_model(data::TableModel& model, const Plan& plan, RunFile* file) {
  const TrainArguments& arguments = plan.arguments;
  const auto loss = [&](const data::TableNetwork& network, const Rows& rows) {
    const DType dtype = network.layers.front().weight.dtype();
    const Tensor& features = rows.x.features;
    return model.target.loss(
        network(is_floating(features.dtype()) ? rows.x
                                              : model.encoder.network_input(features, dtype)),
        rows.y);
  };
  train::FitOptions options{.epochs = plan.epochs,
                            .batch = plan.batch,
                            .seed = arguments.seed,
                            .schedule = optim::linear_schedule(arguments.rate, 0, plan.steps()),
                            .streams = arguments.streams,
                            .precision = arguments.precision,
                            .compile = arguments.options,
                            .stop = &stop_requested,
                            .progress_bar = true};

  if (plan.dataset.validation.y.size() > 0) {
    options.validate = [&, score = jit(loss),
                        rows = prepared(model, plan.dataset.validation, plan.dtype())] {
      return score(model.network, rows).item<double>();
    };
  }
  if (arguments.profile) options.profile = ProfileOptions();
  if (file != nullptr) {
    // The file has checked the settings, and knows their flags.
    options.checkpoint = {
        .save = [&](const train::Checkpoint& state) { file->save_checkpoint(model, state); },
        .resume = file->checkpoint(),
        .every_seconds = plan.checkpoint_seconds,
        .exact = false};
  }

  optim::Adam adam(model.network, {.rate = arguments.rate});
  const Rows examples = prepared(model, plan.dataset.train, plan.dtype());
  const StopOnSignal stop_on_signal;
  std::string failure;
  try {
    train::FitResult result = train::fit(model.network, adam, loss, examples, options);
    if (!result.stopped) return result;
    failure =
        fmt::format("stopped after step {} of {}; {}", result.batch_losses.size(), plan.steps(),
                    arguments.out ? *arguments.out + " holds the run, so add --resume to go on"
                                  : "nothing is saved without --out");
  } catch (const train::Diverged& diverged) {
    failure = divergence_message(diverged, arguments);
  }
  if (file != nullptr && file->backup()) failure += "; the earlier model is now " + *file->backup();
  throw Error(failure);
}

}  // namespace jiffy::cli
