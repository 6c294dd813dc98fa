#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "optimize/optimize.hpp"
#include "schedule/schedule.hpp"
#include "support/backends.hpp"
#include "support/computation.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(WhileGradient);

/// Each step has a slope of its own, so a wrong checkpoint shows.
Tensor drifted(const Tensor& rate, const Tensor& steps) {
  const auto step = [&](const Tensor& /*i*/, const Tensor& x) { return x + rate + sin(x) / 64; };
  return fori_loop(0, steps, step, rate);
}

struct DriftSlopes {
  double first = 1;
  double second = 0;
};

/// Its derivatives, by the chain rule in a plain loop.
DriftSlopes drift_slopes(double rate, std::int64_t steps) {
  DriftSlopes d;
  for (double x = rate; steps > 0; --steps, x = x + rate + std::sin(x) / 64) {
    const double slope = 1 + std::cos(x) / 64;
    d = {d.first * slope + 1, d.second * slope - d.first * d.first * std::sin(x) / 64};
  }
  return d;
}

Tensor drift_rate() { return full({}, 0.3, float64); }

TEST_P(WhileGradient, IsRightOnEachSideOfEveryThinning) {
  const auto slope = jit(grad(drifted));
  for (const int steps : {-1, 0, 1, 2, 1023, 1024, 1025, 1026, 2048, 2049, 2050, 2051, 4101})
    EXPECT_HOLDS(slope(drift_rate(), steps), {drift_slopes(0.3, steps).first}, 1e-9) << steps;
  EXPECT_EQ(slope.compile_count(), 1U);
}

TEST_P(WhileGradient, InsideALoopGoesFarBeyondItsFewCheckpoints) {
  const auto slopes = jit([](const Tensor& counts) {
    const auto step = [](const Tensor& rate, const Tensor& count) {
      return std::pair(rate, grad(drifted)(rate, count));
    };
    return scan(step, drift_rate(), counts).second;
  });
  const std::vector<std::int64_t> counts{31, 32, 33, 34, 65, 66, 67, 1055, 1056, 1057, 2113, 8999};
  std::vector<double> expected;
  expected.reserve(counts.size());
  for (const std::int64_t count : counts) expected.push_back(drift_slopes(0.3, count).first);
  EXPECT_HOLDS(slopes(asarray(counts)), expected, 1e-9);
}

TEST_P(WhileGradient, StaysRightOnceEveryCheckpointIsInUse) {
  // So many lanes leave the fewest checkpoints. They agree, so the loop runs only once.
  const auto slope = jit([](const Tensor& rate, const Tensor& steps) {
    const auto lane = [&] {
      return cond(steps > 0, [&] { return grad(drifted)(rate, steps); }, [] { return 0; });
    };
    return vmap(lane, {.axis_size = 1 << 21})()(0);
  });
  for (const int steps : {7, 73, 4700})
    EXPECT_HOLDS(slope(drift_rate(), steps), {drift_slopes(0.3, steps).first}, 1e-9) << steps;
}

TEST_P(WhileGradient, HasSecondDerivativesInEveryMode) {
  const auto reverse_twice = jit(grad(grad(drifted)));
  const auto forward_of_reverse = jit(hessian(drifted));
  const auto reverse_of_forward = jit(grad([](const Tensor& rate, const Tensor& steps) {
    return jvp(drifted, ones_like(rate))(rate, steps).second;
  }));
  for (const int steps : {0, 3, 1100}) {
    const double expected = drift_slopes(0.3, steps).second;
    EXPECT_HOLDS(reverse_twice(drift_rate(), steps), {expected}, 1e-7) << steps;
    EXPECT_HOLDS(forward_of_reverse(drift_rate(), steps), {expected}, 1e-7) << steps;
    EXPECT_HOLDS(reverse_of_forward(drift_rate(), steps), {expected}, 1e-7) << steps;
  }
}

/// The first power of `x` that is over 100.
Tensor power_over_100(const Tensor& x) {
  return while_loop([](const Tensor& y) { return y <= 100; },
                    [&](const Tensor& y) { return y * x; }, x);
}

TEST_P(WhileGradient, HasThirdDerivativesAndNeedsNoJit) {
  const Tensor three = full({}, 3, float64);
  EXPECT_HOLDS(grad(power_over_100)(three), {5 * 81});
  EXPECT_HOLDS(vjp(power_over_100, three).second(2.0), {2 * 5 * 81});
  EXPECT_HOLDS(grad(grad(grad(power_over_100)))(three), {60 * 9});
}

TEST_P(WhileGradient, EachLaneGoesBackThroughItsOwnSteps) {
  const Tensor rates = asarray<double>({0.3, 0.2, 0.5, 0.4});
  const Tensor counts = asarray({40, 0, 1100, 1});
  std::vector<double> first;
  std::vector<double> second;
  for (int lane = 0; lane < 4; ++lane) {
    const DriftSlopes d = drift_slopes(rates(lane).item<double>(), counts(lane).item<int>());
    first.push_back(d.first);
    second.push_back(d.second);
  }
  const auto total = [&](const Tensor& all) { return sum(vmap(drifted)(all, counts)); };
  EXPECT_HOLDS(jit(vmap(grad(drifted)))(rates, counts), first, 1e-9);
  EXPECT_HOLDS(jit(grad(total))(rates), first, 1e-9);
  EXPECT_HOLDS(vmap(vmap(grad(drifted)))(reshape(rates, {2, 2}), reshape(counts, {2, 2})), first,
               1e-9);
  EXPECT_HOLDS(jit(vmap(grad(grad(drifted))))(rates, counts), second, 1e-7);
  EXPECT_EQ(type_text(vmap(grad(power_over_100))(zeros({0}))), "float32[0]");
}

TEST_P(WhileGradient, ALaneThatHasStoppedPutsNoNaNInIt) {
  // One more step would take the root of a negative number.
  const auto f = [](const Tensor& x) {
    return while_loop([](const Tensor& y) { return y > 0; },
                      [](const Tensor& y) { return sqrt(y) - 3; }, x);
  };
  EXPECT_HOLDS(vmap(grad(f))(asarray<double>({-1, 4, 49})), {1, 0.25, 0.25 / 14}, 1e-12);
}

TEST_P(WhileGradient, AJacobianTakesReverseModeThroughIt) {
  const auto f = [](const Tensor& x) {
    return stack({power_over_100(sum(x)), power_over_100(x(0) + 10)});
  };
  EXPECT_HOLDS(jit(jacobian(f))(ones({3})), {405, 405, 405, 22, 0, 0});
}

TEST_P(WhileGradient, Nests) {
  // x to the power 0 + 1 + ... + (count - 1).
  const auto f = [](const Tensor& x, const Tensor& count) {
    const auto times_x = [&](const Tensor& /*i*/, const Tensor& y) { return y * x; };
    const auto outer = [&](const Tensor& i, const Tensor& y) {
      return fori_loop(0, i, times_x, y);
    };
    return fori_loop(0, count, outer, ones_like(x));
  };
  const Tensor x = full({}, 1.001, float64);
  EXPECT_HOLDS(jit(grad(f))(x, 40), {780 * std::pow(1.001, 779)}, 1e-11);
  EXPECT_HOLDS(jit(grad(grad(f)))(x, 5), {90 * std::pow(1.001, 8)}, 1e-11);
  EXPECT_HOLDS(vmap(grad(f))(asarray<double>({2, 3}), asarray({4, 3})), {6 * 32, 3 * 9});
}

/// Saves every other power of `x`.
Tensor saved_powers(const Tensor& x, const Tensor& count, std::int64_t room) {
  using Carry = std::pair<Tensor, Tensor>;
  const auto step = [&](const Tensor& i, Carry now) {
    const auto save = [&](Tensor& saved) { saved.at(i >> 1) = now.first; };
    cond(i % 2 == 0, save, [](Tensor& /*saved*/) {}, now.second);
    return Carry(now.first * x, now.second);
  };
  return fori_loop(0, count, step, Carry(x, zeros({room}))).second;
}

TEST_P(WhileGradient, PassesThroughAnArrayThatIsOnlyWritten) {
  const auto f = [](const Tensor& x, const Tensor& count) {
    return sum(saved_powers(x, count, 4) * arange(1, 5));
  };
  EXPECT_HOLDS(jit(grad(f))(full({}, 2.0), 5), {1 + 2 * 3 * 4 + 3 * 5 * 16});
}

TEST(WhileCheckpoints, LeaveOutAnArrayThatIsOnlyWritten) {
  constexpr std::int64_t kRoom = 100'000;
  const auto slope = grad([](const Tensor& x, const Tensor& count) {
    return sum(square(saved_powers(x, count, kRoom)));
  });
  EXPECT_HOLDS(slope(full({}, 2.0), 3), {2 * 2 + 6 * 32});
  graph::Computation computation = computation_of(
      [&](const std::vector<Tensor>& x) { return std::vector{slope(x[0], astype(x[1], int64))}; },
      {{}, {}});
  computation.graph = optimize::optimize(computation.graph);
  // Its checkpoints alone would be 34 copies.
  EXPECT_LT(schedule::schedule(std::move(computation), {}).arena_bytes, 16 * kRoom * 4);
}

TEST_P(WhileGradient, AFloat32SumOverManyStepsDoesNotDrift) {
  const auto f = [](const Tensor& x, const Tensor& steps) {
    return fori_loop(0, steps, [&](const Tensor&, const Tensor& y) { return y + x * 0.1; }, x * 0);
  };
  EXPECT_HOLDS(jit(grad(f))(ones({}), 50'000), {5000}, 2e-5);
}

TEST_P(WhileGradient, ForwardModeRefusesARuleThatIteratesUntilItsCotangentSettles) {
  const auto solve = [](const Tensor& b) {
    return while_loop([&](const Tensor& y) { return max(abs(y / 2 + b - y)) > 1e-7; },
                      [&](const Tensor& y) { return y / 2 + b; }, b);
  };
  const auto implicit = custom_vjp(
      solve, [&](const Tensor& b) { return std::pair(solve(b), std::tuple()); },
      [&](std::tuple<> /*none*/, const Tensor& t) { return solve(t); });
  const Tensor b = ones({2}, float64);
  EXPECT_HOLDS(jacobian(implicit)(b), {2, 0, 0, 2}, 1e-6);
  EXPECT_HOLDS(jacobian(checkpoint(implicit))(b), {2, 0, 0, 2}, 1e-6);
  EXPECT_ERROR(jvp(implicit, b, b), "custom_vjp", "while_loop", "vjp");
}

}  // namespace
}  // namespace jiffy::test
