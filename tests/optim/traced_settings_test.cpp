// Settings that are tensors. The expected values are those of plain numbers, which the other tests
// hold to PyTorch's.

#include <functional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(TracedSettings);

using optim::Number;

/// The sum of the weights after three steps of a scan.
template <class Optimizer, class Settings>
Tensor after_three_steps(const Settings& settings) {
  using State = std::pair<Tensor, Optimizer>;
  const auto step = [](State state, const Tensor& /*count*/) {
    state.second.update(state.first, sin(state.first));
    return std::pair(state, sum(state.first));
  };
  const Tensor start = asarray<double>({0.5, 0, -2});
  return scan(step, State(start, Optimizer(start, settings)), arange(3)).second(-1);
}

/// Under `jit`, `vmap` and `grad`, for each of two values.
void expect_like_plain(const std::function<Tensor(const Number&)>& run, double a, double b) {
  const auto plain = [&](double value) { return run(value).item<double>(); };
  const auto slope = [&](double at) { return (plain(at + 1e-6) - plain(at - 1e-6)) / 2e-6; };
  const auto traced = [&](const Tensor& value) { return run(value); };
  const auto [values, slopes] = jit(vmap(value_and_grad(traced)))(asarray<double>({a, b}));
  EXPECT_HOLDS(values, {plain(a), plain(b)}, 1e-12);
  EXPECT_HOLDS(slopes, {slope(a), slope(b)}, 1e-6);
}

template <class Optimizer, class Settings>
void expect_each_like_plain(const Settings& others, const std::vector<Number Settings::*>& fields) {
  for (const auto field : fields) {
    const auto run = [&](const Number& value) {
      Settings settings = others;
      settings.*field = value;
      return after_three_steps<Optimizer>(settings);
    };
    expect_like_plain(run, 0.25, 0.5);
  }
}

TEST(TracedSetting, OfEachOptimiserActsAsAPlainNumber) {
  using Sgd = optim::SGDOptions;
  using Ada = optim::AdamOptions;
  using AdamW = optim::AdamWOptions;
  using Rms = optim::RMSpropOptions;
  expect_each_like_plain<optim::SGD>(Sgd{.rate = 0.1, .momentum = 0.5, .nesterov = true},
                                     {&Sgd::rate, &Sgd::momentum, &Sgd::weight_decay});
  expect_each_like_plain<optim::Adam>(
      Ada{.rate = 0.1}, {&Ada::rate, &Ada::beta1, &Ada::beta2, &Ada::epsilon, &Ada::weight_decay});
  expect_each_like_plain<optim::AdamW>(AdamW{.rate = 0.1}, {&AdamW::rate, &AdamW::weight_decay});
  expect_each_like_plain<optim::RMSprop>(
      Rms{.alpha = 0.5, .centered = true},
      {&Rms::rate, &Rms::alpha, &Rms::epsilon, &Rms::weight_decay, &Rms::momentum});
}

TEST_P(TracedSettings, OfSchedulesAndClippingActAsPlainNumbers) {
  const auto total = [](const optim::Schedule& schedule) {
    return sum(square(optim::warmup_schedule(2, schedule)(arange(7))));
  };
  const Tensor slopes = asarray<double>({3, -4});
  expect_like_plain([&](const Number& x) { return total(optim::Schedule(x)); }, 0.5, 2);
  expect_like_plain([&](const Number& x) { return total(optim::linear_schedule(x, 1, 3)); }, 1, 2);
  expect_like_plain([&](const Number& x) { return total(optim::cosine_schedule(1, x, 3)); }, 1, 2);
  expect_like_plain([&](const Number& x) { return sum(optim::clip_by_global_norm(slopes, x)); }, 1,
                    6);
  expect_like_plain([&](const Number& x) { return sum(optim::clip_by_value(slopes, x)); }, 1, 3.5);
}

TEST_P(TracedSettings, MayCountSteps) {
  const auto rates = [](const Tensor& warm, const Tensor& steps) {
    return optim::warmup_schedule(warm, optim::linear_schedule(4, 0, steps))(arange(4));
  };
  EXPECT_HOLDS(vmap(rates)(asarray<int>({0, 2}), asarray<int>({2, 4})), {4, 2, 0, 0, 0, 2, 4, 3});
}

TEST(TracedSetting, OfLbfgsActsAsAPlainNumber) {
  const auto end_of = [](const optim::LBFGSOptions& settings) {
    Tensor point = asarray<double>({-1, 2});
    optim::LBFGS lbfgs(point, settings);
    lbfgs.update(point, [](const Tensor& p) { return sum(cosh(p)); });
    return point(1);
  };
  const auto traced = [&](const Tensor& rate, const Tensor& iterations, const Tensor& tolerance) {
    return end_of({rate, iterations, tolerance, tolerance, 3});
  };
  EXPECT_HOLDS(
      vmap(traced)(asarray<double>({0.5, 1}), asarray<int>({2, 9}), asarray<double>({0, 0.5})),
      {end_of({0.5, 2, 0, 0, 3}).item<double>(), end_of({1, 9, 0.5, 0.5, 3}).item<double>()},
      1e-12);
}

TEST_P(TracedSettings, AreCheckedWhenTheProgramRuns) {
  const auto step = jit([](const Tensor& momentum) {
    Tensor w = ones({2});
    optim::SGD(w, {.rate = 0.5, .momentum = momentum}).update(w, ones({2}));
    return w;
  });
  EXPECT_HOLDS(step(0.0), {0.5, 0.5});
  for (const double bad : {-0.1, 1.0, kNan}) {
    EXPECT_ERROR(eval(step(bad)), "SGD: the momentum must be at least 0 and below 1");
  }
  EXPECT_EQ(step.compile_count(), 1);
}

TEST(TracedSetting, MustBeARealScalar) {
  const Tensor w = ones({2});
  EXPECT_ERROR(optim::Adam(w, {.beta1 = ones({})}), "Adam: beta1", "below 1, not 1");
  EXPECT_ERROR(optim::Adam(w, {.rate = w}), "Adam: the rate", "float32[2]", "vmap");
  EXPECT_ERROR(optim::SGD(w, {.rate = ones({}, complex64)}), "a real scalar", "complex64");
  EXPECT_ERROR(optim::linear_schedule(1, 0, ones({})), "linear_schedule", "an integer");
  const auto as_double = [](const Tensor& rate) { return Tensor(optim::Schedule(rate)(0)); };
  EXPECT_ERROR(grad(as_double)(ones({})), "Schedule", "the step as a Tensor");
}

TEST(TracedSetting, IsALeafThatTakesNewValuesAndWidensNothing) {
  const auto step = jit([](Tensor& w, optim::SGD& sgd) { sgd.update(w, ones_like(w)); });
  Tensor w = ones({1}, float16);
  optim::SGD sgd(w, {.rate = 1, .momentum = full({}, 0.5, float64), .weight_decay = 0.5});
  EXPECT_EQ(detail::paths_of(sgd), (std::vector<std::string>{"rate", "momentum", "velocities.0"}));
  step(w, sgd);
  sgd.momentum = Tensor(0.25);
  step(w, sgd);
  EXPECT_HOLDS(w, {-0.5 - ((0.25 * 1.5) + 0.75)});
  EXPECT_EQ(w.dtype(), float16);
}

TEST(TracedSetting, IsToldFromAnotherWithTheSameValues) {
  const auto stepped = jit([](Tensor w, optim::SGD sgd) {
    sgd.update(w, zeros_like(w));
    return w;
  });
  const Tensor w = ones({1});
  const Tensor quarter = 0.25;
  EXPECT_HOLDS(stepped(w, optim::SGD(w, {1, quarter, 0.5})), {0.5});
  EXPECT_HOLDS(stepped(w, optim::SGD(w, {1, 0.5, quarter})), {0.75});
}

TEST(PlainSetting, IsUsedAsADoubleIs) {
  optim::AdamOptions settings{.rate = Static(0.5), .beta1 = 0.5F, .weight_decay = 1};
  settings.rate /= 2;
  optim::Adam adam(ones({}), settings);
  adam.beta1 = adam.beta1 * 0.5;
  adam.rate = settings.rate;
  const double beta = adam.beta1;
  std::ostringstream text;
  text << beta << ' ' << adam.weight_decay << ' ' << (adam.beta2 > 0.9);
  EXPECT_EQ(text.str(), "0.25 1 1");
  EXPECT_HOLDS(adam.beta1 * adam.rate, {0.0625});
  EXPECT_EQ(tree::leaves(adam).size(), 4);
}

}  // namespace
}  // namespace jiffy::test
