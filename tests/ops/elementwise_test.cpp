#include <cfenv>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Elementwise);

Tensor floats(const std::vector<double>& values) { return astype(asarray(values), float32); }

using Stage = std::function<Tensor(const Tensor&)>;

/// Checks a chain of stages run one by one, fused lazily, and fused with its numbers compiled in.
void expect_fused_or_not(const std::vector<Stage>& stages, const Tensor& x,
                         const std::vector<double>& expected) {
  const auto chain = [&](Tensor value, bool apart) {
    for (const Stage& stage : stages) {
      if (apart) eval(value);
      value = stage(value);
    }
    return value;
  };
  EXPECT_HOLDS(chain(x, true), expected) << "apart";
  EXPECT_HOLDS(chain(x, false), expected) << "fused";
  EXPECT_HOLDS(jit(chain)(x, false), expected) << "under jit";
}

TEST_P(Elementwise, BroadcastsFromTheLastAxis) {
  const Tensor grid = asarray<float>({10, 20}, {2, 1}) - floats({1, 2, 3});
  EXPECT_EQ(type_text(grid), "float32[2, 3]");
  EXPECT_HOLDS(grid, {9, 8, 7, 19, 18, 17});
  EXPECT_EQ(type_text(ones({0, 1}) + ones({3})), "float32[0, 3]");
}

TEST_P(Elementwise, RoundsAndTakesSigns) {
  const Tensor x = floats({-1.5, -0.0, 0.25, 2, kInf, kNan});
  EXPECT_HOLDS(floor(x), {-2, 0, 0, 2, kInf, kNan});
  EXPECT_HOLDS(ceil(x), {-1, 0, 1, 2, kInf, kNan});
  EXPECT_HOLDS(sign(x), {-1, 0, 1, 1, 1, kNan});
  EXPECT_HOLDS(abs(x), {1.5, 0, 0.25, 2, kInf, kNan});
  EXPECT_HOLDS(isnan(x), {0, 0, 0, 0, 0, 1});
  EXPECT_HOLDS(isinf(-x), {0, 0, 0, 0, 1, 0});
  EXPECT_HOLDS(isfinite(x), {1, 1, 1, 1, 0, 0});
  EXPECT_HOLDS(sign(asarray<std::uint8_t>({0, 200})), {0, 1});
}

TEST_P(Elementwise, ComparisonsWithNanAreFalse) {
  const Tensor x = floats({1, 2, 3, kNan});
  EXPECT_HOLDS(x < 2, {1, 0, 0, 0});
  EXPECT_HOLDS(x <= 2, {1, 1, 0, 0});
  EXPECT_HOLDS(x > 2, {0, 0, 1, 0});
  EXPECT_HOLDS(x >= 2, {0, 1, 1, 0});
  EXPECT_HOLDS(x == 2, {0, 1, 0, 0});
  EXPECT_HOLDS(x != 2, {1, 0, 1, 1});
}

TEST_P(Elementwise, ExtremesPropagateNanFromEitherSide) {
  const Tensor a = floats({kNan, 1, 5});
  const Tensor b = floats({1, kNan, 2});
  EXPECT_HOLDS(maximum(a, b), {kNan, kNan, 5});
  EXPECT_HOLDS(minimum(a, b), {kNan, kNan, 2});
  EXPECT_HOLDS(clip(a, b, 4), {kNan, kNan, 4});
  EXPECT_HOLDS(clip(a, 2, b), {kNan, kNan, 2});
}

TEST_P(Elementwise, NoRewriteLosesNanInfinityOrASignedZero) {
  const Tensor x = floats({kInf, kNan, 2});
  const auto inverse = [](const Tensor& v) { return 1 / v; };
  expect_fused_or_not({[](const Tensor& v) { return v * 0; }}, x, {kNan, kNan, 0});
  expect_fused_or_not({[](const Tensor& v) { return subtract(v, v); }}, x, {kNan, kNan, 0});
  expect_fused_or_not({[](const Tensor& v) { return v + 0; }, inverse}, floats({-0.0}), {kInf});
  expect_fused_or_not({[](const Tensor& v) { return 0 - v; }, inverse}, floats({0}), {kInf});
  expect_fused_or_not({jiffy::exp, jiffy::log}, floats({100, -200}), {kInf, -kInf});
}

TEST_P(Elementwise, NoOperationMovesAcrossPadding) {
  const auto padded = [](const Tensor& v) { return concat({zeros({1}), v, zeros({1})}); };
  expect_fused_or_not({jiffy::exp, padded}, floats({0}), {0, 1, 0});
}

TEST_P(Elementwise, EachOperationRoundsToItsDtype) {
  // A fused multiply-add would keep the 2^-24.
  expect_fused_or_not({square, [](const Tensor& v) { return v - (1 + 0x1p-11); }},
                      floats({1 + 0x1p-12}), {0});
  expect_fused_or_not({[](const Tensor& v) { return astype(v, float32); },
                       [](const Tensor& v) { return astype(v, float64); }},
                      asarray({0.1}), {0.1F});
  expect_fused_or_not({[](const Tensor& v) { return v / 3; }}, floats({5}), {5.0F / 3.0F});
}

TEST_P(Elementwise, FlushesFloat32SubnormalsToZero) {
  EXPECT_HOLDS(floats({0x1p-126}) * 0.5, {0});
  EXPECT_HOLDS(asarray({std::numeric_limits<float>::denorm_min()}) * 0x1p100, {0});
}

TEST_P(Elementwise, IgnoresAndKeepsTheCallersFloatingPointState) {
  const Tensor one = asarray<float>({1});
  std::fesetround(FE_DOWNWARD);
  const Tensor third = one / 3;
  const Tensor tenth = one * 0.1;
  const Tensor folded = jit([](const Tensor& x) { return x * (full({}, 1.0) / 3); })(one);
  eval(third, tenth);
  const int rounding = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rounding, FE_DOWNWARD);
  EXPECT_HOLDS(third, {1.0F / 3.0F});
  EXPECT_HOLDS(tenth, {0.1F});
  EXPECT_HOLDS(folded, {1.0F / 3.0F});
  const volatile float smallest = std::numeric_limits<float>::min();
  EXPECT_GT(smallest / 2, 0);
}

TEST_P(Elementwise, IntegerDivisionFloorsAndNeverTraps) {
  const Tensor a = asarray<std::int32_t>({-9, 9, INT32_MIN, 5});
  const Tensor b = asarray<std::int32_t>({4, -4, -1, 0});
  EXPECT_HOLDS(floor_divide(a, b), {-3, -3, INT32_MIN, 0});
  EXPECT_HOLDS(a % b, {3, -3, 0, 0});
  EXPECT_HOLDS(floor_divide(asarray<std::int64_t>({INT64_MIN}), -1), {-0x1p63});
}

TEST_P(Elementwise, FloatDivisionFloorsAsInPython) {
  const Tensor a = asarray<double>({1, -7.5, 7.5, 1});
  const Tensor b = asarray<double>({0.1, 2, -2, 0});
  EXPECT_HOLDS(floor_divide(a, b), {9, -4, -4, kInf});
  EXPECT_HOLDS(a % b, {0.09999999999999995, 0.5, -0.5, kNan});
}

TEST_P(Elementwise, IntegerOverflowWraps) {
  EXPECT_HOLDS(asarray<std::int8_t>({127}) + 1, {-128});
  EXPECT_HOLDS(asarray<std::uint8_t>({0}) - 1, {255});
  EXPECT_HOLDS(square(asarray<std::uint16_t>({65535})), {1});
  EXPECT_HOLDS(abs(asarray<std::int32_t>({INT32_MIN})), {INT32_MIN});
  EXPECT_HOLDS(pow(asarray<std::int8_t>({3}), 5), {-13});
}

TEST_P(Elementwise, PowersFollowC) {
  const Tensor x = floats({-2, 0, kNan, 4});
  EXPECT_HOLDS(pow(x, 0), {1, 1, 1, 1});
  EXPECT_HOLDS(pow(x, 3), {-8, 0, kNan, 64});
  EXPECT_HOLDS(pow(x, -1), {-0.5, kInf, kNan, 0.25}, 5e-7);
  EXPECT_HOLDS(pow(x, 0.5), {kNan, 0, kNan, 2}, 5e-7);
  EXPECT_EQ(pow(arange(2), 2.0).dtype(), float32);
}

TEST_P(Elementwise, WorksOnBitsAndTruthValues) {
  const Tensor x = asarray<std::int8_t>({12, -8, 0});
  EXPECT_HOLDS(x & 10, {8, 8, 0});
  EXPECT_HOLDS(x | 1, {13, -7, 1});
  EXPECT_HOLDS(x ^ 4, {8, -4, 4});
  EXPECT_HOLDS(~x, {-13, 7, -1});
  EXPECT_HOLDS(bitwise_left_shift(x, 4), {-64, -128, 0});
  EXPECT_HOLDS(bitwise_right_shift(x, 2), {3, -2, 0});
  EXPECT_HOLDS(bitwise_right_shift(x, 8), {0, -1, 0});
  EXPECT_HOLDS(logical_not(x), {0, 0, 1});
  EXPECT_HOLDS(logical_and(x, x > 0), {1, 0, 0});
  EXPECT_HOLDS(logical_or(x, false), {1, 1, 0});
  EXPECT_HOLDS(logical_xor(x, 2.5), {0, 0, 1});
}

TEST_P(Elementwise, FloatsBecomeIntegersByTruncatingAndSaturating) {
  const Tensor x = floats({-1.9, 1.9, 300, -kInf, kNan});
  EXPECT_HOLDS(astype(x, int8), {-1, 1, 127, -128, 0});
  EXPECT_HOLDS(astype(x, uint8), {0, 1, 255, 0, 0});
  EXPECT_HOLDS(astype(x, bool_), {1, 1, 1, 1, 1});
  EXPECT_HOLDS(astype(asarray({256, -1}), uint8), {0, 255});
  EXPECT_HOLDS(astype(asarray({256, 0}), bool_), {1, 0});
}

TEST_P(Elementwise, RoundsTiesToEvenAndKeepsTheSignOfZero) {
  const Tensor x = floats({-2.5, -0.5, 0.5, 1.5, 8388609});
  EXPECT_HOLDS(round(x), {-2, 0, 0, 2, 8388609});
  EXPECT_HOLDS(trunc(x), {-2, 0, 0, 1, 8388609});
  for (const Tensor& y : {round(x), trunc(x), ceil(x)}) EXPECT_HOLDS(signbit(y), {1, 1, 0, 0, 0});
}

TEST_P(Elementwise, FloorDivisionByOrOfAnInfinityFollowsTheStandard) {
  const Tensor y = floor_divide(floats({kInf, kInf, 1, -1}), floats({-2, kInf, -kInf, -kInf}));
  EXPECT_HOLDS(y, {-kInf, kNan, 0, 0});
  EXPECT_HOLDS(signbit(y(slice(2, 4))), {1, 0});
}

TEST_P(Elementwise, NextafterStepsThroughSubnormals) {
  EXPECT_HOLDS(nextafter(asarray<float>({0, 0x1p-149F, 0x1p-126F, INFINITY}), -1),
               {-0x1p-149, 0, 0x1p-126 - 0x1p-149, std::numeric_limits<float>::max()});
  EXPECT_HOLDS(nextafter(ones({1}, bfloat16), 2), {1 + 0x1p-7});
}

TEST_P(Elementwise, ClosenessIsRelativeToTheSecondOperand) {
  const Tensor a = floats({1, 2, kInf, kInf, 1, kNan});
  const Tensor b = floats({2, 1, kInf, -kInf, kInf, kNan});
  EXPECT_HOLDS(isclose(a, b, {.rtol = 0.5}), {1, 0, 1, 0, 0, 0});
  EXPECT_HOLDS(allclose(a, a), {0});
  EXPECT_HOLDS(allclose(a, a, {.equal_nan = true}), {1});
  EXPECT_HOLDS(allclose(ones({0}), 5), {1});
  EXPECT_ERROR(isclose(a, b, {.atol = -1}), "isclose", "atol", "-1");
}

TEST_P(Elementwise, EachOperatorHasAnAssigningForm) {
  Tensor x = asarray({29});
  EXPECT_HOLDS(x %= 16, {13});
  EXPECT_HOLDS(x &= 7, {5});
  EXPECT_HOLDS(x |= 3, {7});
  EXPECT_HOLDS(x ^= 2, {5});
  EXPECT_HOLDS(x <<= 3, {40});
  EXPECT_HOLDS(x >>= 1, {20});
}

TEST_P(Elementwise, AFunctionOfPlainNumbersIsAPlainNumber) {
  for (const Tensor& number : {jiffy::hypot(3, 4), jiffy::logaddexp(0, 1), jiffy::nextafter(1, 2),
                               jiffy::trunc(2.5), jiffy::reciprocal(4)}) {
    EXPECT_EQ((number * ones({}, float16)).dtype(), float16);
  }
}

TEST_P(Elementwise, DerivativesHoldAtTheEndsOfTheRange) {
  const auto slope = [](const Stage& function, const std::vector<double>& at) {
    return grad([&](const Tensor& x) { return sum(function(x)); })(floats(at));
  };
  EXPECT_HOLDS(slope(asinh, {1e30, -1e30, 0}), {1e-30, 1e-30, 1}, 1e-6);
  EXPECT_HOLDS(slope(acosh, {1e30, 1 + 0x1p-23}), {1e-30, 2048}, 1e-6);
  EXPECT_HOLDS(slope(atanh, {1 - 0x1p-24}), {0x1p23}, 1e-6);
  EXPECT_HOLDS(slope(atan, {1e30}), {0});
  EXPECT_HOLDS(slope([](const Tensor& x) { return hypot(x, x); }, {1e30, 1e-30, 0}),
               {std::numbers::sqrt2, std::numbers::sqrt2, 0}, 1e-6);
  EXPECT_HOLDS(slope([](const Tensor& x) { return atan2(x, stop_gradient(x)); }, {1e30, 1e-30, 0}),
               {5e-31, 5e29, 0}, 1e-6);
  EXPECT_HOLDS(slope([](const Tensor& x) { return logaddexp(x, 1e30); }, {1e30, -kInf, kInf}),
               {0.5, 0, 1});
}

TEST(ElementwiseError, NamesTheFunctionThatWasCalledAndItsShapesInOrder) {
  const Tensor a = ones({2});
  const Tensor b = ones({3});
  EXPECT_ERROR(a + b, "add: shapes [2] and [3]");
  EXPECT_ERROR(a > b, "greater: shapes [2] and [3]");
  EXPECT_ERROR(a >= b, "greater_equal: shapes [2] and [3]");
  EXPECT_ERROR(logical_and(a, b), "logical_and: shapes [2] and [3]");
  EXPECT_ERROR(logical_or(a, b), "logical_or: shapes [2] and [3]");
  EXPECT_ERROR(logical_xor(a, b), "logical_xor: shapes [2] and [3]");
  EXPECT_ERROR(clip(a, 0, b), "clip: shapes [2] and [3]");
  EXPECT_ERROR(where(a > 0, b, 0), "where: shapes [2] and [3]");
}

TEST(ElementwiseError, NamesADtypeThatTheFunctionDoesNotTake) {
  const Tensor flags = ones({2}, bool_);
  EXPECT_ERROR(-flags, "negative", "bool", "astype");
  EXPECT_ERROR(square(flags), "square", "bool");
  EXPECT_ERROR(+flags, "positive", "bool");
  EXPECT_ERROR(ones({2}) & 1, "bitwise_and", "float32");
  EXPECT_ERROR(ones({2}, uint8) > 300, "greater", "300");
  EXPECT_ERROR(clip(ones({2}, uint8), 0, 300), "clip", "300");
  EXPECT_ERROR(where(ones({2}), 1, 0), "where", "float32");
}

}  // namespace
}  // namespace jiffy::test
