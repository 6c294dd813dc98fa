#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

Tensor checked_square(const Tensor& x) { return check(x * x, x > 0, "x is not positive"); }

BACKEND_SUITE(Check);

TEST_P(Check, PassesItsValueOnOrFailsWithItsMessage) {
  const auto compiled = jit(checked_square);
  EXPECT_HOLDS(compiled(asarray<float>({1, 3})), {1, 9});
  EXPECT_ERROR(compiled(asarray<float>({1, -3})).to_vector<float>(), "x is not positive");
  EXPECT_ERROR(check(1.0, false, "not in {} or {0").item<double>(), "not in {} or {0");
  EXPECT_ERROR(check(1.0, 2, "unseen"), "check", "bool");
}

TEST_P(Check, HoldsForAGradientAloneAndInEachLane) {
  const auto slopes = jit(vmap(grad(checked_square)));
  EXPECT_HOLDS(slopes(asarray<float>({1, 3})), {2, 6});
  EXPECT_ERROR(slopes(asarray<float>({1, -3})).to_vector<float>(), "x is not positive");
}

TEST_P(Check, FailsOnlyInABranchThatRuns) {
  const auto guarded = vmap([](const Tensor& x) {
    return cond(x > 0, checked_square, [](const Tensor& v) { return v; }, x);
  });
  EXPECT_HOLDS(guarded(asarray<float>({2, -3})), {4, -3});
}

TEST_P(Check, InALoopLeavesStateAsItWas) {
  const auto lower = jit([](Tensor& x, const Tensor& steps) {
    const auto step = [](const Tensor& /*i*/, const Tensor& y) {
      return check(y - 1, y > 0, "ran out");
    };
    x = fori_loop(0, steps, step, x);
  });
  Tensor x = full({2}, 5.0);
  lower(x, 2);
  EXPECT_ERROR(lower(x, 4), "ran out");
  EXPECT_HOLDS(x, {3, 3});
}

}  // namespace
}  // namespace jiffy::test
