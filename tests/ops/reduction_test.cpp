#include <cstdint>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Reduction);

TEST_P(Reduction, RunsOverTheAxesGiven) {
  const Tensor x = reshape(arange(12, float32), {2, 2, 3});
  EXPECT_HOLDS(sum(x), {66});
  EXPECT_HOLDS(sum(x, {0, -1}), {24, 42});
  EXPECT_HOLDS(mean(x, 2), {1, 4, 7, 10});
  EXPECT_HOLDS(max(x, {0, 1}), {9, 10, 11});
  EXPECT_HOLDS(min(x, 1), {0, 1, 2, 6, 7, 8});
  EXPECT_EQ(type_text(sum(x, 1, true)), "float32[2, 1, 3]");
  EXPECT_EQ(type_text(sum(x, {})), "float32[2, 2, 3]");
  EXPECT_ERROR(sum(x, 3), "sum", "axis 3");
  EXPECT_ERROR(mean(x, {0, -3}), "mean", "twice");
}

TEST_P(Reduction, WidensIntegersAndBools) {
  EXPECT_HOLDS(sum(full({300}, 127, int8)), {38100});
  EXPECT_EQ(type_text(sum(ones({2}, uint8))), "uint64[]");
  EXPECT_EQ(type_text(sum(ones({2}, bool_))), "int64[]");
  EXPECT_HOLDS(mean(asarray({true, false})), {0.5});
  EXPECT_EQ(type_text(max(ones({2}, int8))), "int8[]");
}

TEST_P(Reduction, OfNothingIsTheIdentityOrAnError) {
  const Tensor none = zeros({0, 2});
  EXPECT_HOLDS(sum(none, 0), {0, 0});
  EXPECT_HOLDS(mean(none), {kNan});
  EXPECT_HOLDS(all(none), {1});
  EXPECT_HOLDS(any(none), {0});
  EXPECT_HOLDS(max(none, 1), {});
  EXPECT_ERROR(max(none), "max", "[0, 2]");
  EXPECT_ERROR(argmin(none, 0), "argmin", "[0, 2]");
}

TEST_P(Reduction, KeepsNanAtEveryPositionAndLength) {
  for (const DType dtype : {float32, float64}) {
    for (const std::int64_t length : {3, 8, 67}) {
      for (const std::int64_t at : {std::int64_t{0}, std::int64_t{1}, length - 1}) {
        Tensor x = ones({length}, dtype);
        x.at(at) = kNan;
        const auto position = static_cast<double>(at);
        EXPECT_HOLDS(relu(x)(at), {kNan});
        EXPECT_HOLDS(stack({max(x), min(x), sum(x)}), {kNan, kNan, kNan});
        EXPECT_HOLDS(stack({argmax(x), argmin(x)}), {position, position});
        EXPECT_HOLDS(max(stack({x, ones_like(x)}, 1), 0), {kNan, 1});
      }
    }
  }
}

TEST_P(Reduction, IsNotDisturbedByUnusedLanes) {
  for (const std::int64_t length : {1, 3, 9, 67}) {
    const Tensor x = arange(1, length + 1, 1, float32);
    eval(x);
    EXPECT_HOLDS(max(-x), {-1});
    EXPECT_HOLDS(min(x), {1});
    EXPECT_HOLDS(sum(divide(x, x)), {static_cast<double>(length)});
    EXPECT_HOLDS(matmul(divide(x, x), divide(x, x)), {static_cast<double>(length)});
    EXPECT_HOLDS(max(x * -kInf), {-kInf});
    EXPECT_HOLDS(all(x), {1});
  }
}

TEST_P(Reduction, FindsTheFirstExtreme) {
  const Tensor x = asarray({1, 7, 7, 9, 0, 0}, {2, 3});
  EXPECT_HOLDS(argmax(x, 1), {1, 0});
  EXPECT_HOLDS(argmin(x, -1), {0, 1});
  EXPECT_HOLDS(argmax(x), {3});
  EXPECT_EQ(type_text(argmax(x, 0, true)), "int64[1, 3]");
  EXPECT_HOLDS(all(x, 1), {1, 0});
  EXPECT_HOLDS(any(x > 7, 0), {1, 0, 0});
}

TEST_P(Reduction, OfAMillionEqualValuesDoesNotDrift) {
  EXPECT_HOLDS(sum(full({1'000'000, 2}, 0.1), 0), {100'000, 100'000}, 1e-5);
}

TEST_P(Reduction, AccumulatesHalvesInFloat32) {
  EXPECT_HOLDS(sum(ones({1024}, bfloat16)), {1024});
  EXPECT_HOLDS(mean(full({100}, 1000, float16)), {1000});
  EXPECT_HOLDS(std(astype(asarray({-1000, 1000}), float16)), {1000});
}

TEST_P(Reduction, KeepsTheDigitsOfLargeIntegers) {
  EXPECT_HOLDS(mean(full({4}, INT64_MAX)), {0x1p63});
  EXPECT_HOLDS(mean(asarray({1'000'000'001, -1'000'000'000})), {0.5});
  EXPECT_HOLDS(var(asarray({1'000'000'001, 1'000'000'003})), {1});
}

TEST_P(Reduction, VarianceIgnoresALargeMean) {
  EXPECT_HOLDS(var(asarray<float>({1, 2, 3, 4}) + 1e6), {1.25});
}

TEST_P(Reduction, VarianceWithoutDegreesOfFreedomDividesByZero) {
  EXPECT_HOLDS(var(zeros({0})), {kNan});
  EXPECT_HOLDS(std(ones({1}), 0, {.correction = 1}), {kNan});
  EXPECT_HOLDS(var(arange(2), 0, {.correction = 3}), {kInf});
}

TEST_P(Reduction, StdOfEqualElementsHasAZeroGradient) {
  EXPECT_HOLDS(grad([](const Tensor& x) { return std(x); })(ones({2})), {0, 0});
}

TEST_P(Reduction, ErrorsNameTheFunctionCalled) {
  const Tensor x = ones({2});
  EXPECT_ERROR(std(x, 1), "std", "axis 1");
  EXPECT_ERROR(count_nonzero(x, 1), "count_nonzero", "axis 1");
  EXPECT_ERROR(prod(x, {0, 0}), "prod", "twice");
  EXPECT_ERROR(sum(x, 0, bool_), "sum", "bool", "any");
}

}  // namespace
}  // namespace jiffy::test
