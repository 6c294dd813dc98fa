#include <cmath>
#include <string>
#include <tuple>
#include <vector>

#include "export/exported.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using integrate::Method;
using integrate::OnFailure;
using integrate::Solution;
using integrate::solve_ivp;
using integrate::SolveOptions;

Tensor doubles(std::initializer_list<double> values) { return asarray<double>(values); }
Tensor number(double x) { return full({}, x, float64); }

Tensor decay(const Tensor& /*t*/, const Tensor& y) { return -y; }
Tensor blow_up(const Tensor& /*t*/, const Tensor& y) { return y * y; }
Tensor predation(const Tensor& /*t*/, const Tensor& u) {
  return stack({1.5 * u(0) - u(0) * u(1), u(0) * u(1) - 3 * u(1)});
}

class SolveIvp : public testing::TestWithParam<std::tuple<std::string, Method>> {
 protected:
  static Method method() { return std::get<1>(GetParam()); }
  /// With this method, at a tight tolerance.
  static SolveOptions tight(SolveOptions options = {}) {
    options.method = method();
    options.rtol = options.atol = 1e-9;
    return options;
  }

 private:
  ScopedBackend backend_{std::get<0>(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(, SolveIvp,
                         testing::Combine(testing::ValuesIn(usable_backends()),
                                          testing::Values(Method::rk45, Method::dop853,
                                                          Method::radau)),
                         [](const auto& instance) {
                           return backend_test_name({std::get<0>(instance.param), 0}) + "_" +
                                  std::to_string(static_cast<int>(std::get<1>(instance.param)));
                         });

TEST_P(SolveIvp, TakesTheStepsThatScipyDoesByDefault) {
  // The prey at the times 5 and 10, and how often SciPy evaluates the function.
  const std::vector<std::vector<double>> scipy{{6.1539670348438325, 1.003720530264735, 194},
                                               {6.098879214508715, 1.0270546046241966, 332},
                                               {6.098607113805427, 1.026094069821741, 530}};
  const std::vector<double>& expected = scipy[static_cast<std::size_t>(method())];
  const Solution solution = solve_ivp(predation, {0, 10}, doubles({1, 1}),
                                      {.method = method(), .t_eval = doubles({5, 10})});
  EXPECT_HOLDS(solution.y(0), {expected[0], expected[1]}, method() == Method::radau ? 2e-3 : 1e-9);
  EXPECT_HOLDS(solution.nfev, {expected[2]}, method() == Method::radau ? 0.05 : 0);
  EXPECT_HOLDS(solution.status, {0});
}

TEST_P(SolveIvp, GivesTheEndsOrTheTimesAskedForInEitherDirection) {
  const auto wave = [](const Tensor& t, const Tensor& y) { return y * cos(t); };
  const auto exact = [](const Tensor& t) { return exp(sin(t)).to_vector<double>(); };
  const Solution ends = solve_ivp(wave, {0, 2}, 1, tight());
  EXPECT_HOLDS(ends.t, {0, 2});
  EXPECT_HOLDS(ends.y, exact(ends.t), 1e-8);
  const Tensor times = doubles({0, 0, -1e-3, -0.5, -0.5001, -0.5002, -1.9, -2});
  const Solution back = solve_ivp(wave, {0, -2}, ones({1, 1}, float64), tight({.t_eval = times}));
  EXPECT_EQ(type_text(back.y), "float64[1, 1, 8]");
  EXPECT_HOLDS(back.y, exact(times), 1e-7);
}

TEST_P(SolveIvp, ATrialStepThatGivesNanIsTakenAgainAndLeavesTheGradient) {
  const auto drained = [&](const Tensor& p) {
    const auto drain = [&](const Tensor& /*t*/, const Tensor& y) { return -p(1) * sqrt(y); };
    return solve_ivp(drain, {0, 1.9}, p(0), tight({.first_step = 1.9})).y(1);
  };
  // It is (sqrt(y0) - k t / 2)^2.
  EXPECT_HOLDS(drained(doubles({1, 1})), {0.0025}, 1e-5);
  EXPECT_HOLDS(grad(drained)(doubles({1, 1})), {0.05, -0.095}, 1e-5);
}

TEST_P(SolveIvp, AnEmptyIntervalGivesTheStartWithItsSlope) {
  EXPECT_HOLDS(solve_ivp(decay, {1, 1}, 3, tight()).y, {3, 3});
  const auto at_ends = [&](const Tensor& t) {
    return solve_ivp(decay, {t(0), t(1)}, 3, tight()).y(1);
  };
  EXPECT_HOLDS(grad(at_ends)(doubles({1, 1})), {3, -3}, 1e-12);
  const auto at_time = [&](const Tensor& t) {
    return solve_ivp(decay, {t(0), t(1)}, 3, tight({.t_eval = t(slice(2, 3))})).y(0);
  };
  const auto [value, gradient] = value_and_grad(at_time)(doubles({1, 1, 1}));
  EXPECT_HOLDS(value, {3});
  EXPECT_HOLDS(gradient + 1, {4, 1, -2}, 1e-12);
}

TEST_P(SolveIvp, HasDerivativesInTheStateTheTimesAndWhatTheFunctionUses) {
  // Of y0, the rate, the two ends, and a time between.
  const auto solved = [&](const Tensor& p) {
    const auto slowing = [&](const Tensor& t, const Tensor& y) { return -p(1) * t * y * y; };
    const Tensor times = stack({p(4), p(3)});
    return solve_ivp(slowing, {p(2), p(3)}, p(0), tight({.t_eval = times})).y;
  };
  const auto exact = [](const Tensor& p) {
    return 1 / (1 / p(0) + p(1) * (square(stack({p(4), p(3)})) - square(p(2))) / 2);
  };
  const Tensor p = doubles({2, 0.7, 0.5, 1.5, 1.1});
  const auto total = [](const auto& f) { return [&](const Tensor& x) { return sum(f(x)); }; };
  EXPECT_HOLDS(grad(total(solved))(p), grad(total(exact))(p).to_vector<double>(), 1e-5);
  EXPECT_HOLDS(jvp(solved, p, p).second, jvp(exact, p, p).second.to_vector<double>(), 1e-5);
}

TEST_P(SolveIvp, StopsAtTheFirstEventWhoseTimeHasDerivatives) {
  const auto thrown = [&](const Tensor& gravity) {
    const auto fall = [&](const Tensor& /*t*/, const Tensor& y) { return stack({y(1), -gravity}); };
    const auto above = [](double level) {
      return [=](const Tensor& /*t*/, const Tensor& y) { return y(0) - level; };
    };
    return solve_ivp(fall, {0, 9}, doubles({0, 10}),
                     tight({.t_eval = doubles({1, 1.999, 2.001, 9}),
                            .events = {{above(-1e-3)}, {above(0), -1}, {above(-50)}},
                            .max_step = 0.7}));
  };
  const Solution solution = thrown(number(10));
  EXPECT_HOLDS(solution.status, {1});
  EXPECT_HOLDS(solution.y(1) + 20, {20, 10.01, kNan, kNan}, 1e-9);
  EXPECT_HOLDS(concat(solution.t_events), {kNan, 2, kNan}, 1e-9);
  EXPECT_HOLDS(solution.y_events[1] + 1, {1, -9}, 1e-9);
  EXPECT_HOLDS(solution.y_events[0], {kNan, kNan});
  // It is 20 / g.
  const auto landing = [&](const Tensor& gravity) { return thrown(gravity).t_events[1](0); };
  EXPECT_HOLDS(grad(landing)(number(10)), {-0.2}, 1e-8);
}

TEST_P(SolveIvp, WithoutTimesAnEventIsTheLastColumn) {
  const auto halved = [](const Tensor& /*t*/, const Tensor& y) { return y - 0.5; };
  const Solution early = solve_ivp(decay, {0, kInf}, 1, tight({.events = {{halved}}}));
  EXPECT_HOLDS(early.t, {0, std::log(2.0)}, 1e-7);
  EXPECT_HOLDS(early.y, {1, 0.5}, 1e-12);
  const Solution rising = solve_ivp(decay, {0, 1}, 1, tight({.events = {{halved, 1}}}));
  EXPECT_HOLDS(stack({rising.status, rising.t(1), rising.t_events[0](0)}), {0, 1, kNan});
}

TEST_P(SolveIvp, NamesWhyItCannotReachItsEndOrGivesNan) {
  const auto read = [](const Solution& solution) { return solution.y.to_vector<double>(); };
  const SolveOptions plain{.method = method()};
  EXPECT_ERROR(read(solve_ivp(blow_up, {0, 2}, 1, plain)), "solve_ivp", "too short", "blows up");
  EXPECT_ERROR(read(solve_ivp(decay, {1, 2}, kNan, plain)), "solve_ivp", "NaN or infinite");
  EXPECT_ERROR(read(solve_ivp(decay, {1, kNan}, 1, plain)), "solve_ivp", "NaN");
  EXPECT_ERROR(read(solve_ivp(decay, {1, 2}, 1, tight({.max_step = 1e-20}))), "too short");
  EXPECT_ERROR(read(solve_ivp(decay, {0, 99}, 1, tight({.max_steps = 3}))), "max_steps, 3");
  const auto end_of = [&](const Tensor& y0) { return solve_ivp(blow_up, {0, 2}, y0, plain).y(1); };
  EXPECT_ERROR(grad(end_of)(number(1)).item<double>(), "blows up");

  // Only the lane that fails gets NaN.
  const auto each = [&](const Tensor& y0) {
    return solve_ivp(
        blow_up, {0, 2}, y0,
        {.method = method(), .t_eval = doubles({0.5, 2}), .on_failure = OnFailure::nan});
  };
  const Solution lanes = vmap(each)(doubles({1, 0.25}));
  EXPECT_HOLDS(lanes.y, {2, kNan, 2.0 / 7, 0.5}, 3e-3);
  EXPECT_HOLDS(lanes.status, {-1, 0});
}

TEST_P(SolveIvp, BatchesItsGradientAndWorksInFloat32) {
  const auto left = [&](const Tensor& rate) {
    const auto fade = [&](const Tensor& /*t*/, const Tensor& y) { return -rate * y; };
    return solve_ivp(fade, {0, 1}, ones({}), tight({.t_eval = asarray<float>({0.5})})).y(0);
  };
  const Tensor rates = asarray<float>({0.5, 2, 6});
  const auto [values, slopes] = jit(vmap(value_and_grad(left)))(rates);
  EXPECT_EQ(values.dtype(), float32);
  EXPECT_HOLDS(values, exp(rates / -2).to_vector<double>(), 1e-4);
  EXPECT_HOLDS(slopes, (exp(rates / -2) / -2).to_vector<double>(), 1e-3);
}

class EachMethod : public testing::TestWithParam<Method> {};
INSTANTIATE_TEST_SUITE_P(, EachMethod,
                         testing::Values(Method::rk45, Method::dop853, Method::radau));

TEST_P(EachMethod, HasHigherDerivativesOfStatesAndEventTimes) {
  // y is 1 / (1 + k t), which is a half at the time 1 / k.
  const auto solved = [&](const Tensor& k) {
    const auto slowing = [&](const Tensor& /*t*/, const Tensor& y) { return -k * y * y; };
    const auto halved = [](const Tensor& /*t*/, const Tensor& y) { return y - 0.5; };
    const Solution solution = solve_ivp(slowing, {0, 9}, 1,
                                        {.method = GetParam(),
                                         .t_eval = doubles({0.25}),
                                         .events = {{halved}},
                                         .rtol = 1e-11,
                                         .atol = 1e-11});
    return solution.y(0) + solution.t_events[0](0);
  };
  const auto forward = [](auto f) {
    return [=](const Tensor& k) { return jvp(f, k, ones_like(k)).second; };
  };
  EXPECT_HOLDS(grad(grad(solved))(number(2)), {2.0 / 54 + 2.0 / 8}, 1e-5);
  // The event's time takes a third derivative of the interpolant, and Radau's is only a cubic.
  EXPECT_HOLDS(forward(forward(forward(solved)))(number(2)), {-6.0 / 324 - 6.0 / 16},
               GetParam() == Method::radau ? 3e-3 : 1e-4);
}

TEST_P(EachMethod, TakesEmptyStatesAndTimes) {
  EXPECT_EQ(type_text(solve_ivp(decay, {0, 1}, zeros({0}), {.method = GetParam()}).y),
            "float32[0, 2]");
  EXPECT_HOLDS(solve_ivp(decay, {0, 1}, zeros({0}), {.method = GetParam()}).status, {0});
  const Solution none =
      solve_ivp(decay, {0, 1}, ones({2}), {.method = GetParam(), .t_eval = zeros({0})});
  EXPECT_EQ(type_text(none.y), "float32[2, 0]");
  // The error is then 0 over 0.
  EXPECT_HOLDS(solve_ivp(decay, {0, 1}, 0, {.method = GetParam(), .atol = 0}).y, {0, 0});
}

TEST_P(EachMethod, RunsWithItsGradientInExportedC) {
  const auto left = [&](const Tensor& y0) {
    return solve_ivp(blow_up, {0, 1}, y0,
                     {.method = GetParam(), .t_eval = doubles({0.5}), .rtol = 1e-8})
        .y(0);
  };
  const std::string printed = run_exported(export_c(grad(left), {}, number(0.5)),
                                           "static model_workspace room; double x = 0.5, y[1];"
                                           "model_run(&x, y, &room); SHOW(y, 1);");
  EXPECT_HOLDS(asarray(numbers_in(printed)), {16.0 / 9}, 1e-4);
}

TEST(Radau, SolvesRobertsonsStiffProblemInFewStepsWithItsGradient) {
  const auto solved = [](const Tensor& k) {
    const auto reactions = [&](const Tensor& /*t*/, const Tensor& u) {
      const Tensor first = k(0) * u(0);
      const Tensor second = k(1) * square(u(1));
      const Tensor third = k(2) * u(1) * u(2);
      return stack({third - first, first - second - third, second});
    };
    return solve_ivp(reactions, {0, 1e5}, doubles({1, 0, 0}),
                     {.method = Method::radau, .rtol = 1e-9, .atol = 1e-12});
  };
  const auto first_left = jit([&](const Tensor& k) { return solved(k).y(0, 1); });
  const Tensor k = doubles({0.04, 3e7, 1e4});
  // From SciPy.
  EXPECT_HOLDS(first_left(k), {0.01786592114}, 1e-8);
  EXPECT_LT(solved(k).nfev.item<int>(), 8000);
  const Tensor steps = 1e-4 * k * eye(3, float64);
  const Tensor differences = vmap(first_left)(k + steps) - vmap(first_left)(k - steps);
  EXPECT_HOLDS(grad(first_left)(k), (differences / (2e-4 * k)).to_vector<double>(), 1e-5);
}

TEST(Radau, AnApproximateJacobianChangesNeitherTheSolutionNorItsGradient) {
  const auto left = [](const Tensor& rate) {
    const auto fade = [&](const Tensor& /*t*/, const Tensor& y) { return -rate * y; };
    const auto rough = [](const Tensor& /*t*/, const Tensor& /*y*/) { return -2 * eye(12); };
    return sum(solve_ivp(fade, {0, 1}, ones({3, 4}, float64),
                         {.method = Method::radau, .rtol = 1e-8, .atol = 1e-10, .jac = rough})
                   .y(ellipsis, 1));
  };
  const auto [value, slope] = value_and_grad(left)(number(3));
  EXPECT_HOLDS(stack({value, slope}), {12 * std::exp(-3), -12 * std::exp(-3)}, 1e-7);
}

TEST(SolveIvpArguments, AreCheckedWithTheCauseNamed) {
  const auto with = [](const SolveOptions& options) {
    return solve_ivp(decay, {0, 0.3}, doubles({1, 2}), options).y.to_vector<double>();
  };
  EXPECT_ERROR(with({.t_eval = doubles({0.1, 0.4})}), "solve_ivp", "within t_span");
  EXPECT_ERROR(with({.t_eval = doubles({0.2, 0.1})}), "solve_ivp", "in order");
  EXPECT_ERROR(with({.t_eval = doubles({kNan})}), "solve_ivp", "finite");
  EXPECT_ERROR(with({.t_eval = number(0.1)}), "t_eval must be a real vector");
  EXPECT_ERROR(with({.events = {{decay}}}), "event", "scalar", "[2]");
  EXPECT_ERROR(with({.atol = -1}), "atol must be 0 or more");
  EXPECT_ERROR(with({.atol = ones({3})}), "atol", "[3]", "[2]");
  EXPECT_ERROR(with({.first_step = 0}), "first_step must be above 0");
  EXPECT_ERROR(with({.max_step = 0}), "max_step must be above 0");
  EXPECT_ERROR(with({.method = Method::radau, .jac = decay}), "jac must give shape [2, 2]");
  EXPECT_ERROR(solve_ivp(decay, {0, kInf}, 1).y.to_vector<double>(), "only with an event");
  EXPECT_ERROR(solve_ivp(predation, {0, 1}, ones({3})), "gives shape [2]", "state of shape [3]");
  // In float32 the last of these is beyond 0.3.
  EXPECT_HOLDS(asarray(with({.t_eval = linspace(0, 0.3, 2)})),
               {1, std::exp(-0.3), 2, 2 * std::exp(-0.3)}, 1e-5);
}

}  // namespace
}  // namespace jiffy::test
