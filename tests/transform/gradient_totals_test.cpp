// Added one by one in float32, 200,000 tenths come to about 19,959.

#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(GradientTotals);

/// The interpreter would take minutes over the longest loops.
std::int64_t steps_up_to(std::int64_t most) {
  return selected_backend() == "native" ? most : most / 40;
}

void expect_tenths(const Tensor& gradient, std::int64_t count) {
  EXPECT_HOLDS(gradient(0), {static_cast<double>(count) / 10}, 1e-6);
  EXPECT_HOLDS(count_nonzero(gradient), {1});
  EXPECT_EQ(gradient.dtype(), float32);
}

TEST_P(GradientTotals, DoNotDriftWhereEachStepLooksOneElementUp) {
  const auto looked_up = [](const Tensor& table, const Tensor& rows) {
    const auto step = [&](const Tensor& total, const Tensor& row) {
      return std::pair(total + 0.1 * table(row), std::tuple<>());
    };
    return scan(step, zeros({}), rows).first;
  };
  const std::int64_t steps = steps_up_to(2'000'000);
  expect_tenths(grad(looked_up)(ones({65}), zeros({steps}, int64)), steps);
  expect_tenths(jit(grad(looked_up))(ones({65}), zeros({steps}, int64)), steps);
}

TEST_P(GradientTotals, DoNotDriftWhereAFewStepsLookManyUp) {
  const auto looked_up = [](const Tensor& table, const Tensor& rows) {
    const auto step = [&](const Tensor& total, const Tensor& some) {
      return std::pair(total + sum(0.1 * table(some)), std::tuple<>());
    };
    return scan(step, zeros({}), rows).first;
  };
  expect_tenths(grad(looked_up)(ones({65}), zeros({1000, 200}, int64)), 200'000);
}

TEST_P(GradientTotals, DoNotDriftForASliceOrACarryThatIsPassedOn) {
  const std::int64_t steps = steps_up_to(200'000);
  const auto sliced = [&](const Tensor& table) {
    const auto step = [&](const Tensor& /*i*/, const Tensor& total) {
      return total + table(0) * (0.1 + 0 * stop_gradient(total));
    };
    return fori_loop(0, steps, step, zeros({}));
  };
  expect_tenths(grad(sliced)(ones({65})), steps);

  using Carry = std::pair<Tensor, Tensor>;
  const auto carried = [&](const Tensor& table) {
    const auto step = [](const Tensor& /*i*/, const Carry& now) {
      return Carry(now.first + 0.1 * now.second(0), now.second);
    };
    const Carry last = fori_loop(0, steps - 1, step, Carry(zeros({}), table));
    return last.first + 0.1 * last.second(0);
  };
  expect_tenths(grad(carried)(ones({3})), steps);
}

TEST_P(GradientTotals, DoNotDriftInAnUnrolledLoop) {
  const auto unrolled = [](const Tensor& w, int count) {
    Tensor total = zeros({});
    for (int step = 0; step < count; ++step) total += astype(w, float32) * 0.1;
    return total;
  };
  // Without widening these come to 999.9, and stall at 32.
  EXPECT_HOLDS(grad(unrolled)(ones({}), 10'000), {1000}, 1e-5);
  EXPECT_HOLDS(grad(unrolled)(ones({}, bfloat16), 1000), {100});
}

TEST(GradientTotal, CostsALoopsStepOnlyWhatItReads) {
  const auto looked_up = [](const Tensor& table, const Tensor& rows) {
    const auto step = [&](const Tensor& total, const Tensor& row) {
      return std::pair(total + table(row), std::tuple<>());
    };
    return scan(step, zeros({}), rows).first;
  };
  constexpr std::int64_t kRows = 100'000;
  const Profile run =
      profile(jit(grad(looked_up)), {.samples = 1}, ones({kRows}), zeros({2000}, int64));
  double bytes = 0;
  for (const Profile::Instruction& each : run.instructions)
    bytes += static_cast<double>(each.bytes);
  // A few passes over the table, and not one for each step.
  EXPECT_LT(bytes, 100 * kRows);
}

}  // namespace
}  // namespace jiffy::test
