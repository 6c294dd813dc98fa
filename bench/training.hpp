#pragma once

#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "workload.hpp"

namespace bench {

/// Times a training run in any of the three modes.
template <class Model, class Optimizer>
class Training {
 public:
  using Loss = jf::Tensor (*)(const Model& model, const jf::Tensor& x, const jf::Tensor& y);

  /// The data's "x" and "y" hold batches along their first axis, which the steps take in turn. The
  /// rate falls linearly from twice `final_rate` to it; with 0 the optimiser keeps its own.
  Training(Model model, Optimizer optimizer, Loss loss, const Arrays& data, std::int64_t steps,
           double final_rate = 0)
      : start_{std::move(model), std::move(optimizer)},
        loss_(loss),
        xs_(array_named(data, "x")),
        ys_(array_named(data, "y")),
        steps_(steps),
        final_rate_(final_rate) {
    if (xs_.shape(0) == 0) throw std::runtime_error("the data has no batches");
    jf::eval(start_, xs_, ys_);
    for (std::int64_t at = 0; at < xs_.shape(0); ++at) batches_.emplace_back(xs_(at), ys_(at));
  }

  Figures measure(const Settings& settings) const {
    if (settings.mode == Mode::eager) return eager(settings);
    return settings.mode == Mode::jit ? jit(settings) : scan(settings);
  }

 private:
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

  Figures eager(const Settings& settings) const {
    return time_runs(settings,
                     host_loop([this](State& state, const jf::Tensor& x, const jf::Tensor& y) {
                       jf::Tensor loss = step(state, x, y);
                       jf::eval(state, loss);
                       return loss;
                     }));
  }

  Figures jit(const Settings& settings) const {
    const auto program = jf::jit([this](State& state, const jf::Tensor& x,
                                        const jf::Tensor& y) { return step(state, x, y); },
                                 settings.options);
    const Figures figures = time_runs(settings, host_loop(program));
    State state = initial_state();
    if (settings.profiles) print_profile(program.lower(state, xs_(0), ys_(0)));
    return figures;
  }

  /// A jitted function compiles within its first call. So here `first_s` covers the whole first
  /// run: it equals `total_s`, and only bounds the compile time.
  Figures scan(const Settings& settings) const {
    const auto program = jf::jit([this](State& state, const jf::Tensor& xs,
                                        const jf::Tensor& ys) { return scan_steps(state, xs, ys); },
                                 settings.options);
    const Figures figures = time_runs(settings, [&](State& state) {
      const Stopwatch watch;
      jf::Tensor loss = program(state, xs_, ys_);
      const double seconds = watch.seconds();
      return Run{seconds, seconds, std::move(loss)};
    });
    State state = initial_state();
    if (settings.profiles) print_profile(program.lower(state, xs_, ys_));
    return figures;
  }

  static bool on_a_gpu() {
    const std::string backend = jf::selected_options().backend;
    return backend.starts_with("cuda") || backend.starts_with("opencl");
  }

  State initial_state() const {
    // Scalars are left alone: copying a plain number would give it a dtype.
    const auto copy = [](const jf::Tensor& x) { return x.ndim() == 0 ? x : dense_copy(x); };
    State state = jf::tree::map(copy, start_);
    if (!on_a_gpu()) return state;
    // The peers' state is on the device before their clocks start.
    const auto placed = [](const jf::Tensor& x) {
      return x.ndim() == 0 ? x : x + jf::zeros_like(x);
    };
    state = jf::tree::map(placed, state);
    jf::eval(state);
    jf::synchronize();
    return state;
  }

  /// `index` is a double on the host, and a tensor inside `scan`.
  template <class Index>
  void set_rate(State& state, const Index& index) const {
    if (final_rate_ == 0) return;
    const auto steps = static_cast<double>(steps_);
    state.optimizer.rate = (2 * steps - index) * (final_rate_ / steps);
  }

  jf::Tensor step(State& state, const jf::Tensor& x, const jf::Tensor& y) const {
    auto [loss, gradients] = jf::value_and_grad(loss_)(state.model, x, y);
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
    auto [last, losses] = jf::scan(body, state, jf::arange(steps_));
    state = std::move(last);
    return losses(-1);
  }

  /// A run that calls `take_step` for each step, which must return with its results ready.
  template <class Step>
  auto host_loop(const Step& take_step) const {
    return [this, take_step](State& state) {
      Run run{};
      const Stopwatch watch;
      for (std::int64_t index = 0; index < steps_; ++index) {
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
  Figures time_runs(const Settings& settings, const Runner& run) const {
    State trained = initial_state();
    const Run cold = run(trained);
    const double warm = median_of_runs(settings, [&] {
      State state = initial_state();
      return run(state).total_s;
    });
    return {.first_s = cold.first_s,
            .step_us = warm * 1e6 / static_cast<double>(steps_),
            .total_s = cold.total_s,
            .result = cold.loss.template item<double>(),
            .checksum = sum_of_squares(jf::tree::leaves(trained.model))};
  }

  State start_;
  Loss loss_;
  jf::Tensor xs_;
  jf::Tensor ys_;
  std::int64_t steps_;
  double final_rate_;
  std::vector<std::pair<jf::Tensor, jf::Tensor>> batches_;
};

}  // namespace bench
