#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

/// The whole part of `exp(x)`, which has no derivative but for its rule. That calls the function.
Tensor whole_exp(const Tensor& x) {
  const auto rule = [](const Tensor& at, const Tensor& tangent) {
    const Tensor y = whole_exp(at);
    return std::pair(y, 2 * y * tangent);
  };
  return custom_jvp([](const Tensor& at) { return floor(exp(at)); }, rule)(x);
}

BACKEND_SUITE(CustomJvp);

TEST_P(CustomJvp, AppliesARuleThatCallsItsFunctionAtEveryOrder) {
  const Tensor x = full({}, 2.0);
  const auto forward = [&](const Tensor& at) { return jvp(whole_exp, at, ones_like(at)).second; };
  EXPECT_HOLDS(whole_exp(x), {7});
  EXPECT_HOLDS(forward(x), {14});
  EXPECT_HOLDS(grad(whole_exp)(x), {14});
  EXPECT_HOLDS(grad(forward)(x), {28});
  EXPECT_HOLDS(jvp(grad(jit(whole_exp)), x, x).second, {56});
  EXPECT_HOLDS(jit(grad(grad(grad(whole_exp))))(x), {56});
  EXPECT_HOLDS(grad(grad(whole_exp))(2.0), {28});
}

TEST_P(CustomJvp, WorksInBatchesLoopsAndBranches) {
  const Tensor x = asarray<float>({0.5, 1, 2});
  EXPECT_HOLDS(vmap(grad(grad(whole_exp)))(x), {4, 8, 28});
  EXPECT_HOLDS(jacobian(vmap(whole_exp))(x), {2, 0, 0, 0, 4, 0, 0, 0, 14});
  // From 0.5 it goes to 1, 2 and 7.
  const auto past_five = [](const Tensor& start) {
    return while_loop([](const Tensor& y) { return y < 5; }, whole_exp, start);
  };
  EXPECT_HOLDS(jit(vmap(grad(past_five)))(x), {2 * 4 * 14, 4 * 14, 14});
  EXPECT_HOLDS(grad(grad(past_five))(x(1)), {28 * 4 * 4 + 14 * 8});
  const auto branched = [](const Tensor& y) { return cond(y > 0, whole_exp, negative, y); };
  EXPECT_HOLDS(grad(branched)(x(1)), {4});
}

TEST_P(CustomJvp, TakesTreesAndLeavesLaterArgumentsWithoutTangents) {
  using Pair = std::pair<Tensor, Tensor>;
  const auto both = [](const Pair& x, const Tensor& y, int power) {
    return Pair(x.first * pow(y, power), x.second);
  };
  const auto ruled = custom_jvp(
      both, [&](const Pair& x, const Tensor& y, int power, const Pair& dx, const Tensor& dy) {
        return std::pair(both(x, y, power), Pair(10 * dx.first + power * dy, Tensor()));
      });
  const auto total = [&](const Tensor& v) {
    const Pair result = ruled({v(0), v(1)}, v(2), 3);
    return result.first + result.second;
  };
  const auto [value, gradient] = value_and_grad(total)(asarray<float>({5, 7, 2}));
  EXPECT_HOLDS(value, {47});
  EXPECT_HOLDS(gradient, {10, 0, 3});
}

TEST_P(CustomJvp, TransposesARuleThatLoopsOrSolves) {
  const Tensor matrix = asarray<float>({2, 1, 0, 4}, {2, 2});
  const auto rule = [&](const Tensor& x, const Tensor& tangent) {
    const auto twice = [&](const Tensor& /*i*/, const Tensor& t) { return t * x; };
    return std::pair(x, linalg::solve(matrix, fori_loop(0, 2, twice, tangent)));
  };
  const auto ruled = custom_jvp(positive, rule);
  const Tensor x = asarray<float>({2, 4});
  EXPECT_HOLDS(jvp(ruled, x, ones({2})).second, {0, 4});
  EXPECT_HOLDS(vjp(ruled, x).second(ones({2})), {2, 2});
}

TEST(CustomJvpRule, IsRefusedUnlessItIsLinearInTheTangent) {
  const auto slope_by = [](const std::function<Tensor(const Tensor&)>& of_tangent) {
    const auto rule = [&](const Tensor& x, const Tensor& t) { return std::pair(x, of_tangent(t)); };
    return grad(custom_jvp(positive, rule))(ones({}));
  };
  EXPECT_ERROR(slope_by([](const Tensor& t) { return t * t; }), "custom_jvp", "linear", "multiply");
  EXPECT_ERROR(slope_by([](const Tensor& t) { return clip(t, -1, 1); }), "linear", "custom_vjp");
  EXPECT_ERROR(slope_by([](const Tensor& t) { return where(t > 0, t, 0); }), "linear", "less");
  const auto shrunk = [](const Tensor& t) {
    return while_loop([](const Tensor& y) { return y > 1; }, [](const Tensor& y) { return y / 2; },
                      t);
  };
  EXPECT_ERROR(slope_by(shrunk), "linear");
  const auto later = [](const Tensor& t) {
    const auto step = [&](const Tensor& /*i*/, const Tensor& y) { return y * t; };
    return fori_loop(0, 2, step, ones({}));
  };
  EXPECT_ERROR(slope_by(later), "linear", "multiply");
  EXPECT_ERROR(slope_by([](const Tensor& t) { return stack({t, t}); }), "custom_jvp", "float32[2]");
  EXPECT_EQ(derivative_order(), 0U);
}

TEST(CustomJvpRule, DoesNotCoverWhatTheFunctionCaptures) {
  const auto scaled = [](const Tensor& factor) {
    const auto rule = [&](const Tensor& x, const Tensor& t) { return std::pair(x * factor, t); };
    return custom_jvp([&](const Tensor& x) { return x * factor; }, rule)(ones({}));
  };
  EXPECT_ERROR(grad(scaled)(ones({})), "custom_jvp", "pass it as an argument");
}

}  // namespace
}  // namespace jiffy::test
