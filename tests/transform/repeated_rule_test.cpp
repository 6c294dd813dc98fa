// A rule that clips its cotangent is not linear, so a count of its calls shows in the gradient.

#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(RepeatedRule);

/// Three times `w`, with a slope that is clipped to 1.
Tensor thrice_clipped(const Tensor& w) {
  const auto same = [](const Tensor& x) { return x; };
  const auto forward = [](const Tensor& x) { return std::pair(x, std::tuple<>()); };
  const auto backward = [](std::tuple<> /*none*/, const Tensor& t) { return clip(t, -1, 1); };
  return custom_vjp(same, forward, backward)(w) * 3;
}

using Term = Tensor (*)(const Tensor&);

template <int Steps, Term Each>
Tensor summed_in_a_loop(const Tensor& w) {
  const auto step = [&](const Tensor& /*i*/, const Tensor& total) { return total + Each(w); };
  return fori_loop(0, Steps, step, zeros({}));
}

template <int Lanes, Term Each>
Tensor summed_over_lanes(const Tensor& w) {
  return sum(vmap([&](const Tensor& x) { return x * Each(w); })(ones({Lanes})));
}

Tensor clipped_in_a_checkpoint(const Tensor& w) { return checkpoint(thrice_clipped)(w); }

Tensor clipped_in_a_branch(const Tensor& w) {
  return cond(w > 0, thrice_clipped, [](const Tensor& x) { return x * 0; }, w);
}

template <Term Each>
Tensor summed_twice(const Tensor& w) {
  return Each(w) + Each(w);
}

void expect_calls(Term function, double calls) {
  const Tensor w = full({}, 2.0);
  EXPECT_HOLDS(function(w), {6 * calls});
  EXPECT_HOLDS(grad(function)(w), {calls});
  EXPECT_HOLDS(jit(grad(function))(w), {calls});
  EXPECT_HOLDS(vjp(function, w).second(1.0), {calls});
  EXPECT_HOLDS(vmap(grad(function))(stack({w, w})), {calls, calls});
}

TEST_P(RepeatedRule, IsAppliedForEachStepOfALoop) {
  const auto scanned = [](const Tensor& w) {
    const auto step = [&](std::tuple<> none, const Tensor& /*x*/) {
      return std::pair(none, thrice_clipped(w));
    };
    return sum(scan(step, std::tuple<>(), zeros({5})).second);
  };
  expect_calls(scanned, 5);
  expect_calls(summed_in_a_loop<5, thrice_clipped>, 5);
  expect_calls(summed_in_a_loop<5, summed_in_a_loop<3, thrice_clipped>>, 15);
  expect_calls(summed_in_a_loop<5, clipped_in_a_checkpoint>, 5);
  expect_calls(summed_in_a_loop<5, clipped_in_a_branch>, 5);
}

TEST_P(RepeatedRule, IsAppliedForEachLane) {
  expect_calls(summed_over_lanes<4, thrice_clipped>, 4);
  expect_calls(summed_over_lanes<4, summed_over_lanes<3, thrice_clipped>>, 12);
  expect_calls(summed_over_lanes<4, summed_in_a_loop<3, thrice_clipped>>, 12);
  expect_calls(summed_in_a_loop<3, summed_over_lanes<4, thrice_clipped>>, 12);
  expect_calls(summed_over_lanes<4, clipped_in_a_checkpoint>, 4);
  expect_calls(summed_over_lanes<4, clipped_in_a_branch>, 4);
}

TEST_P(RepeatedRule, IsAppliedForEachOfTwoEqualCalls) {
  expect_calls(summed_twice<thrice_clipped>, 2);
  expect_calls(summed_in_a_loop<3, summed_twice<thrice_clipped>>, 6);
  expect_calls(summed_in_a_loop<3, summed_twice<clipped_in_a_checkpoint>>, 6);
  expect_calls(summed_over_lanes<3, summed_twice<clipped_in_a_branch>>, 6);
}

TEST_P(RepeatedRule, IsAppliedForEachStream) {
  const auto share = [](const Tensor& w, const Tensor& x) { return thrice_clipped(w) * mean(x); };
  // Each stream's cotangent is 3 * 8 / 4.
  EXPECT_HOLDS(grad(data_parallel(share, {.streams = 4}))(ones({}), full({8}, 8.0)), {4});
}

TEST_P(RepeatedRule, IsAppliedOnceForACallOutsideTheLoop) {
  const auto outside = [](const Tensor& w) {
    const Tensor term = thrice_clipped(w);
    return fori_loop(0, 5, [&](const Tensor&, const Tensor& total) { return total + term; }, 0.0);
  };
  EXPECT_HOLDS(grad(outside)(ones({})), {1});
}

}  // namespace
}  // namespace jiffy::test
