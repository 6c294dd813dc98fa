#include <utility>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Grad);

template <class Function>
Tensor gradient_of_sum(Function function, const Tensor& point) {
  return grad([&](const Tensor& x) { return sum(function(x)); })(point);
}

struct Scaler {
  Tensor scale;
  Frozen<Tensor> running;
  Tensor calls;
  int power = 2;
  JIFFY_FIELDS(scale, running, calls, power);
};

Scaler scaler() { return {asarray<float>({1, 2}), {asarray<float>({3, 4})}, zeros({}, int32)}; }

TEST_P(Grad, HasTheArgumentsTypeWithZerosForFrozenAndIntegerLeaves) {
  const auto loss = [](const Scaler& model, const Tensor& x) {
    return sum(pow(model.scale, model.power) * *model.running * x + model.calls);
  };
  const auto [value, gradient] = value_and_grad(loss)(scaler(), 0.5);
  EXPECT_HOLDS(value, {9.5});
  EXPECT_HOLDS(gradient.scale, {3, 8});
  EXPECT_HOLDS(*gradient.running, {0, 0});
  EXPECT_HOLDS(gradient.calls, {0});
  EXPECT_EQ(gradient.calls.dtype(), int32);
  EXPECT_EQ(gradient.power, 2);
}

TEST_P(Grad, WritesBackStateInAnyArgument) {
  const auto loss = [](Scaler& model, Tensor& count) {
    *model.running += model.scale;
    count += 1;
    return sum(square(model.scale));
  };
  Scaler model = scaler();
  Tensor count = zeros({});
  EXPECT_HOLDS(grad(loss)(model, count).scale, {2, 4});
  EXPECT_HOLDS(jit(grad(loss))(model, count).scale, {2, 4});
  EXPECT_HOLDS(*model.running, {5, 8});
  EXPECT_HOLDS(model.scale, {1, 2});
  EXPECT_HOLDS(count, {2});
}

TEST_P(Grad, ReturnsAnAuxiliaryResult) {
  const auto function = [](const Tensor& x) { return std::pair(sum(x * x), x + 1); };
  const auto [results, gradient] = value_and_grad_aux(function)(asarray<float>({1, 3}));
  EXPECT_HOLDS(results.first, {10});
  EXPECT_HOLDS(results.second, {2, 4});
  EXPECT_HOLDS(gradient, {2, 6});
}

TEST_P(Grad, MayReadValuesAndBranchOnThemOutsideJit) {
  const auto squared_past_ten = [](Tensor x) {
    while (x.item<float>() < 10) x = x * x;
    return x;
  };
  EXPECT_HOLDS(grad(squared_past_ten)(full({}, 2.0)), {32});
  EXPECT_HOLDS(grad(squared_past_ten)(full({}, 4.0)), {8});
}

TEST_P(Grad, GoesThroughAScanWhoseResultWasRead) {
  const auto product = [](const Tensor& x) {
    const auto step = [](const Tensor& h, const Tensor& item) { return std::pair(h * item, h); };
    const Tensor last = scan(step, 1.0, x).first;
    return last.item<float>() > 0 ? last : -last;
  };
  EXPECT_HOLDS(grad(product)(asarray<float>({2, 3, -4})), {12, 8, -6});
}

TEST_P(Grad, KeepsTwoLeavesApartThatHoldOneTensor) {
  const Tensor x = full({}, 3.0);
  const auto function = [&](const std::pair<Tensor, Tensor>& p) {
    return p.first * 2 + p.second * x;
  };
  const auto gradient = grad(function)({x, x});
  EXPECT_HOLDS(gradient.first, {2});
  EXPECT_HOLDS(gradient.second, {3});
}

TEST_P(Grad, DoesNotConfuseNestedPerturbations) {
  // d/dx (x * d/dy (x + y)) is 1, and not 2 (Siskind and Pearlmutter, 2005).
  const auto outer = [](const Tensor& x) {
    return x * grad([&](const Tensor& y) { return x + y; })(x);
  };
  EXPECT_HOLDS(grad(outer)(full({}, 1.0)), {1});
}

TEST_P(Grad, NestsWithJitInAnyOrder) {
  const auto cube = [](const Tensor& x) { return x * x * x; };
  EXPECT_HOLDS(grad(jit(grad(jit(cube))))(2.0), {12});
  EXPECT_HOLDS(jit(grad(grad(grad(cube))))(2.0), {6});
}

TEST_P(Grad, StopsAtStopGradient) {
  EXPECT_HOLDS(
      gradient_of_sum([](const Tensor& x) { return x * stop_gradient(x); }, asarray<float>({2, 3})),
      {2, 3});
}

TEST_P(Grad, ComesBackInTheArgumentsDtype) {
  const Tensor gradient =
      gradient_of_sum([](const Tensor& x) { return x * asarray<double>({0.5, 4}); }, ones({2}));
  EXPECT_EQ(gradient.dtype(), float32);
  EXPECT_HOLDS(gradient, {0.5, 4});
}

TEST_P(Grad, OfAPowerHasItsMixedDerivativeWhereTheExponentIsZero) {
  const auto slope = [](const Tensor& y) {
    return grad([&](const Tensor& x) { return pow(x, y); })(full({}, 4.0));
  };
  EXPECT_HOLDS(grad(slope)(zeros({})), {0.25}, 1e-6);
}

TEST_P(Grad, IgnoresAnUnusedCarryWhoseDerivativeIsInfinite) {
  const auto last_state = [](const Tensor& w) {
    const auto step = [&](const std::pair<Tensor, Tensor>& carry, const Tensor& item) {
      const auto& [h, distance] = carry;
      return std::pair(std::pair(h + w * item, distance + sqrt(h * w)), std::tuple<>());
    };
    return scan(step, std::pair(zeros({}), zeros({})), asarray<float>({1, 2})).first.first;
  };
  EXPECT_HOLDS(grad(last_state)(ones({})), {3});
}

TEST_P(Grad, NeedsAFloatingPointScalar) {
  EXPECT_ERROR(grad([](const Tensor& x) { return x; })(ones({2})), "grad", "float32[2]", "sum");
  EXPECT_ERROR(grad([](const Tensor& x) { return argmax(x); })(ones({2})), "grad", "int64[]");
}

TEST_P(Grad, WorksAgainAfterItsFunctionThrew) {
  EXPECT_ERROR(grad([](const Tensor& x) { return x + ones({3}); })(ones({2})), "add");
  const auto squared = jit([](const Tensor& x) { return x * x; });
  EXPECT_HOLDS(grad(squared)(3.0), {6});
  EXPECT_HOLDS(squared(3.0), {9});
  EXPECT_EQ(squared.compile_count(), 1);
}

}  // namespace
}  // namespace jiffy::test
