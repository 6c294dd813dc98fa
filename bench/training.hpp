#pragma once

// Times a training run in any of the three modes. A workload supplies only a `Training`.

#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "workload.hpp"

namespace bench {

/// Step `i` trains on batch `i` modulo the number of batches.
template <class Model, class Optimizer>
struct Training {
  /// As each run starts.
  Model model;
  Optimizer optimizer;
  jf::Tensor (*loss)(const Model& model, const jf::Tensor& x, const jf::Tensor& y);
  /// The batches, along the first axis.
  jf::Tensor x;
  jf::Tensor y;
  std::int64_t steps = 0;
  /// The rate falls linearly, from twice this to this. With 0 the optimiser keeps its own rate.
  double final_rate = 0;
};

template <class Model, class Optimizer>
class TrainingTimer {
 public:
  explicit TrainingTimer(const Training<Model, Optimizer>& training) : training_(training) {
    if (training.x.shape(0) == 0) throw std::runtime_error("the data has no batches");
    jf::eval(training.model, training.optimizer, training.x, training.y);
    for (std::int64_t at = 0; at < training.x.shape(0); ++at) {
      batches_.emplace_back(training.x(at), training.y(at));
    }
  }

  Figures eager() const {
    return measure(host_loop([this](State& state, const jf::Tensor& x, const jf::Tensor& y) {
      jf::Tensor loss = step(state, x, y);
      jf::eval(state, loss);
      return loss;
    }));
  }

  Figures jit(const jf::Options& options) const {
    return measure(host_loop(jf::jit([this](State& state, const jf::Tensor& x,
                                            const jf::Tensor& y) { return step(state, x, y); },
                                     options)));
  }

  /// A jitted function compiles within its first call, and the two cannot be timed apart. So here
  /// `first_s` covers the whole first run: it equals `total_s`, and only bounds the compile time.
  Figures scan(const jf::Options& options) const {
    const auto program = jf::jit([this](State& state, const jf::Tensor& xs,
                                        const jf::Tensor& ys) { return scan_steps(state, xs, ys); },
                                 options);
    return measure([&](State& state) {
      const Stopwatch watch;
      jf::Tensor loss = program(state, training_.x, training_.y);
      const double seconds = watch.seconds();
      return Run{seconds, seconds, std::move(loss)};
    });
  }

 private:
  /// `step_us` is the median over this many warm runs.
  static constexpr int kRepeats = 5;

  struct State {
    Model model;
    Optimizer optimizer;
    JIFFY_FIELDS(model, optimizer);
  };

  struct Run {
    double first_s;
    double total_s;
    jf::Tensor loss;
  };

  State initial_state() const {
    // Scalars are left alone: copying a plain number would give it a dtype.
    const auto copy = [](const jf::Tensor& x) { return x.ndim() == 0 ? x : dense_copy(x); };
    return jf::tree::map(copy, State{training_.model, training_.optimizer});
  }

  /// `index` is a double on the host, and a tensor inside `scan`.
  template <class Index>
  void set_rate(State& state, const Index& index) const {
    if (training_.final_rate == 0) return;
    const auto steps = static_cast<double>(training_.steps);
    state.optimizer.rate = (2 * steps - index) * (training_.final_rate / steps);
  }

  jf::Tensor step(State& state, const jf::Tensor& x, const jf::Tensor& y) const {
    auto [loss, gradients] = jf::value_and_grad(training_.loss)(state.model, x, y);
    state.optimizer.update(state.model, gradients);
    return loss;
  }

  jf::Tensor scan_steps(State& state, const jf::Tensor& xs, const jf::Tensor& ys) const {
    const auto body = [&](State carry, const jf::Tensor& index) {
      const jf::Tensor batch = index % xs.shape(0);
      set_rate(carry, index);
      jf::Tensor loss = step(carry, xs(batch), ys(batch));
      return std::pair(std::move(carry), std::move(loss));
    };
    auto [last, losses] = jf::scan(body, state, jf::arange(training_.steps));
    state = std::move(last);
    return losses(-1);
  }

  /// A run that calls `take_step` for each step, which must return with its results ready.
  template <class Step>
  auto host_loop(const Step& take_step) const {
    return [this, take_step](State& state) {
      Run run{};
      const Stopwatch watch;
      for (std::int64_t index = 0; index < training_.steps; ++index) {
        const auto& [x, y] = batches_[static_cast<std::size_t>(index) % batches_.size()];
        set_rate(state, static_cast<double>(index));
        run.loss = take_step(state, x, y);
        if (index == 0) run.first_s = watch.seconds();
      }
      run.total_s = watch.seconds();
      return run;
    };
  }

  template <class Runner>
  Figures measure(const Runner& run) const {
    State trained = initial_state();
    const Run cold = run(trained);
    std::vector<double> warm(kRepeats);
    for (double& seconds : warm) {
      State state = initial_state();
      seconds = run(state).total_s;
    }
    return {.first_s = cold.first_s,
            .step_us = median(warm) * 1e6 / static_cast<double>(training_.steps),
            .total_s = cold.total_s,
            .result = cold.loss.template item<double>(),
            .checksum = sum_of_squares(jf::tree::leaves(trained.model))};
  }

  Training<Model, Optimizer> training_;
  std::vector<std::pair<jf::Tensor, jf::Tensor>> batches_;
};

template <class Model, class Optimizer>
Figures measure_training(const Training<Model, Optimizer>& training, Mode mode,
                         const jf::Options& options) {
  const TrainingTimer timer(training);
  if (mode == Mode::eager) return timer.eager();
  return mode == Mode::jit ? timer.jit(options) : timer.scan(options);
}

}  // namespace bench
