#include "jiffy/optim/schedule.hpp"

#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/optim/adam.hpp"
#include "jiffy/optim/sgd.hpp"
#include "jiffy/transform/jit.hpp"
#include "jiffy/transform/scan.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

/// Checks the rates from step -1 on, for plain and for tensor steps.
void expect_rates(const optim::Schedule& schedule, const std::vector<double>& expected) {
  const std::function<double(std::int64_t)> plain = schedule;
  std::int64_t step = -1;
  for (const double rate : expected) EXPECT_NEAR(plain(step++), rate, 1e-15);
  EXPECT_HOLDS(schedule(arange(-1, step)), expected, 1e-14);
}

TEST(Schedule, FollowsItsCurveAndThenKeepsItsLastRate) {
  expect_rates(optim::Schedule(0.1), {0.1, 0.1, 0.1, 0.1});
  expect_rates(optim::linear_schedule(1, 0.2, 4), {1, 1, 0.8, 0.6, 0.4, 0.2, 0.2});
  expect_rates(optim::cosine_schedule(5, 1, 3), {5, 5, 4, 2, 1, 1});
  EXPECT_EQ(optim::cosine_schedule(0.3, 0, 7)(INT64_MAX), 0);
}

TEST(Schedule, WarmUpRisesToAnotherScheduleAndDelaysIt) {
  const optim::Schedule cosine = optim::cosine_schedule(5, 1, 3);
  expect_rates(optim::warmup_schedule(2, cosine), {0, 0, 2.5, 5, 4, 2, 1, 1});
  expect_rates(optim::warmup_schedule(0, cosine), {5, 5, 4});
  expect_rates(optim::warmup_schedule(4, optim::Schedule(2)), {0, 0, 0.5, 1, 1.5, 2, 2});
}

TEST(Schedule, RejectsBadRatesAndLengths) {
  EXPECT_ERROR(optim::Schedule(kNan), "Schedule", "nan");
  EXPECT_ERROR(optim::linear_schedule(1, -1, 5), "linear_schedule", "-1");
  EXPECT_ERROR(optim::cosine_schedule(1, 0, 0), "cosine_schedule", "at least 1, not 0");
  EXPECT_ERROR(optim::warmup_schedule(-3, optim::Schedule(1)), "warmup_schedule", "-3");
}

// With a gradient of 1, both optimisers move a weight by the rate: here 0, 1, 2, 1.5 and 1.
const optim::Schedule kRiseAndFall = optim::warmup_schedule(2, optim::linear_schedule(2, 0, 4));

TEST(Schedule, SetsTheRateInsideAScan) {
  using State = std::pair<Tensor, optim::SGD>;
  const auto step = [](State state, const Tensor& count) {
    state.second.rate = kRiseAndFall(count);
    state.second.update(state.first, ones({1}));
    return std::pair(state, state.first);
  };
  const Tensor weight = zeros({1});
  EXPECT_HOLDS(scan(step, State(weight, optim::SGD(weight)), arange(5)).second,
               {0, -1, -3, -4.5, -5.5});
}

TEST(Schedule, SetsTheRateInsideAJittedStepThatCompilesOnce) {
  const auto step = jit([](Tensor& weight, optim::Adam& adam) {
    adam.rate = kRiseAndFall(adam.step);
    adam.update(weight, ones({1}));
  });
  Tensor weight = zeros({1});
  optim::Adam adam(weight);
  for (int count = 0; count < 5; ++count) step(weight, adam);
  EXPECT_HOLDS(weight, {-5.5}, 1e-6);
  EXPECT_EQ(step.compile_count(), 1);
}

}  // namespace
}  // namespace jiffy::test
