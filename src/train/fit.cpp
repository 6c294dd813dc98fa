#include "jiffy/train/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/runtime/compile_report.hpp"
#include "train/batches.hpp"
#include "train/leaf.hpp"
#include "train/progress_bar.hpp"
#include "train/resume.hpp"
#include "train/settings.hpp"

namespace jiffy::train {
namespace {

using Clock = std::chrono::steady_clock;

/// A run has diverged if its last epoch's loss is this many times its first batch's, or 1.
constexpr double kDivergedGrowth = 100;
/// So must the losses of this many last batches be, since one outlier can raise an epoch's mean.
constexpr std::size_t kDivergedBatches = 4;
/// The histories get room for this many steps at the start, and then grow as any vector does.
constexpr std::int64_t kReservedSteps = 1 << 20;
/// The time between two drawings of the progress bar, and between two polls of the host.
constexpr std::chrono::milliseconds kTick(80);

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// On the host, which compiles nothing.
bool is_finite(const Tensor& x) {
  const auto finite = [](double number) { return std::isfinite(number); };
  return x.dtype() == float64 ? std::ranges::all_of(x.to_vector<double>(), finite)
                              : std::ranges::all_of(x.to_vector<float>(), finite);
}

/// Whether the last step overflowed, and the scale can fall no further.
bool is_exhausted(const LossScale& scale) {
  return scale.value.item<double>() <= LossScale::kLeast &&
         scale.finite_steps.item<std::int64_t>() == 0;
}

void check_options(const FitOptions& options) {
  const auto require = [](bool holds, const char* name, const char* rule, const auto& value) {
    if (!holds) throw Error(fmt::format("fit: `{}` must be {}, not {}", name, rule, value));
  };
  require(options.epochs >= 0, "epochs", "0 or more", options.epochs);
  require(options.batch >= 1, "batch", "1 or more", options.batch);
  require(options.streams >= 1, "streams", "1 or more", options.streams);
  const double norm = options.clip_norm.value_or(1);
  require(norm > 0, "clip_norm", "above 0", norm);
  const std::int64_t patience = options.patience.value_or(1);
  require(patience >= 1, "patience", "1 or more", patience);
  const double interval = options.checkpoint.every_seconds;
  require(interval >= 0, "checkpoint.every_seconds", "0 or more", interval);
  const std::int64_t samples = options.profile.value_or(ProfileOptions()).samples;
  require(samples >= 1, "profile.samples", "1 or more", samples);
  for (const std::optional<DType> dtype : {options.precision.values, options.precision.gradients}) {
    if (!dtype) continue;
    require(is_floating(*dtype), "precision", "float16, bfloat16, float32 or float64",
            to_string(*dtype));
  }
  if (options.patience && !options.validate) {
    throw Error("fit: `patience` needs a `validate` function, to tell which epoch is best");
  }
}

class Run {
 public:
  Run(const detail::Learner& learner, const FitOptions& options, const detail::FitHost& host)
      : learner_(learner),
        options_(options),
        host_(host),
        layout_(learner),
        batches_(learner.examples, options),
        steps_(count_steps()),
        probe_(learner, layout_, options),
        record_(starting_record(learner, layout_, options, probe_, batches_.per_epoch())),
        step_(learner, layout_, options) {
    if (options.schedule && !layout_.rate) {
      throw Error("fit: a `schedule` needs an optimiser with a tensor named `rate`");
    }
    const auto room = static_cast<std::size_t>(std::min(steps_, kReservedSteps));
    history_.batch_losses.reserve(room);
    history_.rates.reserve(room);
    history_.epoch_losses.reserve(room / static_cast<std::size_t>(batches_.per_epoch()));
    if (options.progress_bar && job_.rank() == 0) {
      bar_.emplace(host.draw, options.epochs, batches_.per_epoch());
    }
    eval(state_);
    // The caller's trees get the starting state, and drop their own.
    give_back(state_, learner_);
    take_over(state_, learner_);
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// However the run ends, the caller has its model back. Unless a callback threw, that is the best
  /// one, if there is one.
  ~Run() {
    if (is_lent_) return;
    if (!record_.best.empty()) state_.model = std::move(record_.best);
    give_back(state_, learner_);
  }

  FitResult operator()() {
    try {
      take_steps();
      if (is_keeper()) {
        save_checkpoint();
      } else {
        check_weights();
      }
    } catch (const Diverged&) {
      throw;
    } catch (...) {
      save_after_failure();
      throw;
    }
    // Had saving failed, the other ranks would hear of it here.
    job_.any(false);
    return conclude();
  }

 private:
  void take_steps() {
    if (host_.poll) host_.poll();
    // A run that failed between an epoch's last step and its validation resumes there.
    bool stop = is_epoch_over() && end_epoch();
    stop = job_.any(stop || is_interrupted());
    while (!stop && !is_finished()) {
      take_step();
      stop = report(options_.on_batch, history_.batch_losses.back());
      if (is_epoch_over()) stop = end_epoch() || stop;
      if (bar_ || host_.poll) tick();
      stop = job_.any(stop || is_interrupted());
      if (!stop && !is_finished() && is_checkpoint_due()) save_checkpoint();
    }
  }

  /// The bar comes back at once, unless epochs are so brief that drawing would slow them down.
  void make_way_for_printing() {
    bar_->erase();
    const Clock::time_point now = Clock::now();
    if (now - std::exchange(last_erasure_, now) > kTick / 16) next_tick_ = now;
  }

  void tick() {
    const Clock::time_point now = Clock::now();
    if (now < next_tick_) return;
    next_tick_ = now + kTick;
    if (bar_) bar_->draw(history_.batch_losses);
    if (host_.poll) host_.poll();
  }

  std::int64_t count_steps() const {
    if (options_.epochs > std::numeric_limits<std::int64_t>::max() / batches_.per_epoch()) {
      throw Error(fmt::format("fit: {} epochs of {} steps are too many to count; give fewer",
                              options_.epochs, batches_.per_epoch()));
    }
    return options_.epochs * batches_.per_epoch();
  }

  std::int64_t steps_taken() const { return std::ssize(history_.batch_losses); }
  /// That of the last step, from 1.
  std::int64_t epoch() const { return ((steps_taken() - 1) / batches_.per_epoch()) + 1; }

  /// Whether an epoch's steps have all been taken, and it is yet to be ended.
  bool is_epoch_over() const {
    return steps_taken() == (std::ssize(history_.epoch_losses) + 1) * batches_.per_epoch();
  }

  bool is_interrupted() const { return options_.stop != nullptr && options_.stop->load(); }

  bool is_finished() const {
    const std::int64_t idle = std::ssize(history_.scores) - history_.best_epoch.value_or(0);
    return steps_taken() == steps_ || (options_.patience && idle >= *options_.patience);
  }

  /// Sets the next step's rate if there is a schedule, and returns it.
  double next_rate() {
    if (!layout_.rate) return std::numeric_limits<double>::quiet_NaN();
    Tensor& rate = state_.optimizer[*layout_.rate];
    if (!options_.schedule) return rate.item<double>();
    const double scheduled = options_.schedule(steps_taken());
    if (!(scheduled >= 0 && std::isfinite(scheduled))) {
      throw Error(fmt::format("fit: `schedule({})` is {}, but a rate must be finite and 0 or more",
                              steps_taken(), scheduled));
    }
    rate = scheduled;
    return scheduled;
  }

  void take_step() {
    const double rate = next_rate();
    const Batch& batch = batches_.at(steps_taken());
    const CompileRecorder recorder;
    const double loss = step_(state_, batch);
    for (const CompileReport& compiled : recorder.reports()) {
      result_.compile_seconds += compiled.seconds();
      planned_bytes_ = std::max(planned_bytes_, compiled.planned_bytes);
    }
    if (result_.first_step_seconds == 0) result_.first_step_seconds = seconds_since(start_);
    history_.batch_losses.push_back(loss);
    history_.rates.push_back(rate);
    if (is_keeper()) proven_structure_ = state_.structure;
    if (!std::isfinite(loss)) diverge(fmt::format("the loss is {}", loss), loss);
  }

  /// Calls a function of the caller's, whose model and optimiser hold the state meanwhile.
  template <class Function>
  void lend_to(const Function& function) {
    lend();
    function();
    take_back();
  }

  void lend() {
    give_back(state_, learner_);
    is_lent_ = true;
  }

  void take_back() {
    take_over(state_, learner_);
    is_lent_ = false;
  }

  /// Returns whether the callback asks to stop.
  bool report(const std::function<void(Progress&)>& callback, double loss,
              std::optional<double> score = {}) {
    if (!callback) return false;
    Progress progress{.epoch = epoch(),
                      .epochs = options_.epochs,
                      .step = steps_taken(),
                      .steps = steps_,
                      .loss = loss,
                      .rate = history_.rates.back(),
                      .score = score};
    lend_to([&] { callback(progress); });
    return progress.stop;
  }

  bool end_epoch() {
    const auto count = static_cast<std::size_t>(batches_.per_epoch());
    const double loss = batches_.mean(std::span(history_.batch_losses).last(count));
    // Until the end, a finite loss may yet come down, as the rate falls.
    const double first = history_.batch_losses.front();
    const auto latest =
        std::span(history_.batch_losses).last(std::min((count + 1) / 2, kDivergedBatches));
    const double sustained = std::min(loss, std::ranges::min(latest));
    if (steps_taken() == steps_ && sustained > kDivergedGrowth * std::max(std::abs(first), 1.0)) {
      diverge(fmt::format("the loss has grown from {:.3g} to {:.3g}", first, loss), loss);
    }
    if (state_.loss_scale && is_exhausted(*state_.loss_scale)) {
      diverge("the gradients are not finite at any loss scale", loss);
    }
    const std::optional<double> score =
        options_.validate ? std::optional(validate()) : std::nullopt;
    history_.epoch_losses.push_back(loss);
    if (bar_ && options_.on_epoch) make_way_for_printing();
    return report(options_.on_epoch, loss, score);
  }

  double validate() {
    double score = 0;
    lend_to([&] { in_evaluation_mode(learner_.model, [&] { score = options_.validate(); }); });
    score = job_.broadcast(Tensor(score)).item<double>();
    history_.scores.push_back(score);
    const std::optional<std::int64_t> best = history_.best_epoch;
    if (best ? score < history_.scores[static_cast<std::size_t>(*best - 1)] : !std::isnan(score)) {
      check_weights();
      history_.best_epoch = epoch();
      record_.best = state_.model;
    }
    return score;
  }

  /// Whether this rank makes checkpoints.
  bool is_keeper() const { return keeps_checkpoints(options_.checkpoint) && job_.rank() == 0; }

  bool is_checkpoint_due() const {
    return is_keeper() && seconds_since(last_checkpoint_) >= options_.checkpoint.every_seconds;
  }

  /// Keeps the steps since the last checkpoint, which are whole whatever has been thrown.
  void save_after_failure() {
    if (!is_keeper() || steps_taken() == kept_steps_) return;
    const bool was_lent = is_lent_;
    try {
      if (was_lent) take_back();
      // A callback may have left a field, a mode or a shape wrong, and resuming would insist on it.
      if (state_.structure == proven_structure_) save_checkpoint(true);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
    }
    if (was_lent && !is_lent_) lend();
  }

  void save_checkpoint(bool may_lack_loss = false) {
    check_weights();
    try {
      record_.probe_loss = probe_(state_);
    } catch (...) {
      if (!may_lack_loss) throw;
      record_.probe_loss.reset();
    }
    kept_steps_ = steps_taken();
    record_.settings = with_current_fields(record_.settings, learner_);
    const Checkpoint checkpoint = to_checkpoint(record_, layout_);
    const CheckpointOptions& keeping = options_.checkpoint;
    if (!keeping.path.empty()) save(keeping.path, checkpoint);
    if (keeping.save) lend_to([&] { keeping.save(checkpoint); });
    last_checkpoint_ = Clock::now();
  }

  /// A step's loss comes from the weights before it, so it does not vouch for those after.
  void check_weights() const {
    if (steps_taken() == 0) return;
    for (std::size_t at = 0; at < state_.model.size(); ++at) {
      if (layout_.roles[at] != detail::Role::differentiated) continue;
      if (is_finite(state_.model[at])) continue;
      diverge(fmt::format("`model.{}` is not finite", layout_.model[at]),
              history_.batch_losses.back());
    }
  }

  [[noreturn]] void diverge(const std::string& symptom, double loss) const {
    const double rate = *std::ranges::max_element(history_.rates);
    std::string advice =
        fmt::format("try {}, a `clip_norm`, or standardised inputs",
                    layout_.rate ? fmt::format("a rate below {:.3g}", rate) : "smaller steps");
    if (steps_taken() == 1 && !std::isfinite(loss)) {
      advice =
          "nothing has been learned yet, so look for a NaN or an infinity in the examples, the "
          "weights or the loss";
    }
    if (options_.precision.values == float16) {
      advice += "; float16 ends at 65504, so try bfloat16 too";
    }
    throw Diverged(fmt::format("training diverged at step {}, in epoch {}: {}; {}", steps_taken(),
                               epoch(), symptom, advice),
                   epoch(), loss);
  }

  FitResult conclude() {
    result_.stopped = !is_finished();
    result_.train_seconds = seconds_since(start_) - result_.compile_seconds;
    if (state_.loss_scale) {
      history_.skipped_steps = state_.loss_scale->skipped_steps.item<std::int64_t>();
    }
    result_.memory_bytes = planned_bytes_;
    for (const Tensor& leaf : tree::leaves(state_)) {
      result_.memory_bytes += leaf.size() * static_cast<std::int64_t>(size_of(leaf.dtype()));
    }
    if (options_.profile) {
      result_.profile = step_.lower(state_, batches_.at(0)).profile(*options_.profile);
    }
    static_cast<History&>(result_) = std::move(history_);
    return std::move(result_);
  }

  Job& job_ = Job::get();
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_checkpoint_ = start_;
  Clock::time_point last_erasure_ = start_;
  Clock::time_point next_tick_ = start_;
  const detail::Learner& learner_;
  const FitOptions& options_;
  const detail::FitHost& host_;
  Layout layout_;
  Batches batches_;
  std::int64_t steps_;
  Probe probe_;
  Record record_;
  State& state_ = record_.state;
  History& history_ = record_.history;
  Step step_;
  FitResult result_;
  std::optional<ProgressBar> bar_;
  std::int64_t planned_bytes_ = 0;
  /// The steps that had been taken when a checkpoint was last begun, or else when this call was.
  std::int64_t kept_steps_ = steps_taken();
  /// The state's, in the last step that succeeded.
  std::string proven_structure_;
  /// Whether the caller's trees hold the model and the optimiser.
  bool is_lent_ = false;
};

}  // namespace
}  // namespace jiffy::train

namespace jiffy::detail {

void check_loss_arity(std::size_t parameters, std::size_t leaves) {
  if (parameters == leaves) return;
  throw Error(
      fmt::format("fit: the loss takes {} tensors after the model, but the examples hold {}",
                  parameters, leaves));
}

train::FitResult fit_learner(const Learner& learner, const train::FitOptions& options,
                             const FitHost& host) {
  if (in_transform()) {
    throw Error("fit: it reads each loss, so it cannot run inside jit or another transform");
  }
  train::Job& job = train::Job::get();
  try {
    train::check_options(options);
    train::FitResult result = train::Run(learner, options, host)();
    result.predict = [](const Tensor& /*x*/) -> Tensor {
      throw Error(
          "predict: the model has no const call operator from one Tensor to another; "
          "jit a function that applies it");
    };
    return result;
  } catch (const train::RankLost&) {
    throw;
  } catch (const std::exception& error) {
    job.announce_failure(error.what());
    throw;
  } catch (...) {
    job.announce_failure("an exception of an unknown type");
    throw;
  }
}

std::function<Tensor(const Tensor&)> predictor(std::function<Tensor(const Tensor&)> forward,
                                               const train::FitOptions& options) {
  const auto predict = [forward = std::move(forward),
                        dtype = options.precision.values](const Tensor& x) {
    const Tensor y = forward(dtype ? train::cast(x, *dtype) : x);
    return dtype && train::is_half(y.dtype()) ? astype(y, float32) : y;
  };
  return jit(predict, options.compile);
}

}  // namespace jiffy::detail
