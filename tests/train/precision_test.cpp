#include "jiffy/train/precision.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <utility>
#include <vector>

#include "jiffy/transform/jit.hpp"
#include "train/problem.hpp"

namespace jiffy::test {
namespace {

using train::LossScale;
using train::Precision;

/// The loss and its gradient.
std::pair<Tensor, Tensor> in_precision(Scalar::Loss loss, const Precision& precision, double scale,
                                       const Tensor& weight, const Tensor& x) {
  return jit(train::mixed_value_and_grad(loss, precision))(scale, weight, x);
}

Tensor weighted_sum(const Tensor& weight, const Tensor& x) { return sum(weight * x); }

TEST(Precision, CastLeavesIntegersAndFrozenTensorsAlone) {
  const Watchful half = train::cast(Regression().model, bfloat16);
  EXPECT_EQ(half.mlp.layers[1].weight.dtype(), bfloat16);
  EXPECT_EQ(half.gain->dtype(), float32);
  EXPECT_EQ(train::cast(arange(2), float16).dtype(), int64);
  EXPECT_ERROR(train::cast(ones({}), int32), "cast", "int32");
}

TEST(Precision, ValuesAreRoundedToTheirPrecision) {
  // The nearest to 1.001 in float16 is 1 + 2^-10, and in bfloat16 it is 1.
  const Tensor weight = full({1}, 1.001, float64);
  const std::vector<std::pair<DType, double>> cases{
      {float16, 1 + 0x1p-10}, {bfloat16, 1}, {float32, 1.001F}, {float64, 1.001}};
  for (const auto& [dtype, rounded] : cases) {
    const auto [loss, gradient] =
        in_precision(weighted_sum, {dtype, float64}, 1, weight, ones({1}));
    EXPECT_HOLDS(loss, {rounded});
    EXPECT_EQ(type_text(gradient), "float64[1]");
  }
}

TEST(Precision, Float16GradientsVanishWithoutAScaleAndSurviveWithOne) {
  // The gradient is 2^-28, and the least float16 is 2^-24.
  const auto loss = [](const Tensor& weight, const Tensor& x) { return sum(weight * x * x); };
  const auto gradient = [&](const Precision& precision, double scale) {
    return in_precision(loss, precision, scale, ones({1}), full({1}, 0x1p-14)).second;
  };
  for (const DType values : {float16, float32}) {
    EXPECT_HOLDS(gradient({values, float16}, 1), {0});
    EXPECT_HOLDS(gradient({values, float16}, 32768), {0x1p-28});
    EXPECT_HOLDS(gradient({values, float32}, 1), {0x1p-28});
  }
  EXPECT_EQ(gradient({.values = float16}, 32768).dtype(), float32);
}

TEST(Precision, Float64GradientsOfFloat32ValuesAreComputedInFloat64) {
  const auto loss = [](const Tensor& weight, const Tensor& x) { return sum(tanh(weight * x)); };
  // The derivative is 1 - tanh², of which float32 keeps two or three digits here.
  const double exact = 6 / (std::cosh(6.0) * std::cosh(6.0));
  const auto [value, wide] = in_precision(loss, {float32, float64}, 1, ones({1}), full({1}, 6.0));
  const auto [same, narrow] = in_precision(loss, {float32, float32}, 1, ones({1}), full({1}, 6.0));
  EXPECT_HOLDS(wide, {exact}, 1e-10);
  EXPECT_HOLDS(narrow, {exact}, 1e-1);
  EXPECT_FALSE(holds(narrow, {exact}, 1e-6));
  EXPECT_EQ(type_text(value), "float32[]");
  EXPECT_HOLDS(value, {same.item<double>()});
}

TEST(Precision, StateChangesOnceAndKeepsItsDtype) {
  Regression run;
  const std::vector<double> weights = run.model.mlp.layers[0].weight.to_vector<double>();
  Rng rng(0);
  const Regression::Rows batch{.x = full({4, 2}, 3.0), .y = ones({4, 1})};
  const auto [loss, gradients] =
      train::mixed_value_and_grad(Regression::loss, {float16, float32})(1, run.model, rng, batch);
  EXPECT_HOLDS(*run.model.batches, {1});
  EXPECT_HOLDS(*run.model.average, {1.5});
  EXPECT_HOLDS(run.model.mlp.layers[0].weight, weights);
  EXPECT_HOLDS(*gradients.gain, {0});
  Rng once(0);
  once.uniform({4, 2});
  EXPECT_EQ(rng.bits({2}).to_bytes(), once.bits({2}).to_bytes());
}

TEST(LossScale, HalvesAtAnOverflowAndDoublesAfterARunWithout) {
  LossScale scale({.initial = 8, .growth_interval = 2});
  std::vector<double> values;
  for (const bool finite : {true, false, true, true, true, false, false}) {
    scale.update(finite);
    values.push_back(scale.value.item<double>());
  }
  EXPECT_THAT(values, testing::ElementsAre(8, 4, 4, 8, 8, 4, 2));
  EXPECT_HOLDS(scale.skipped_steps, {3});
  EXPECT_ERROR(scale.update(ones({2})), "bool scalar", "float32[2]");
  EXPECT_ERROR(LossScale({.initial = 0}), "initial scale");
  EXPECT_ERROR(LossScale({.growth_interval = 0}), "growth interval");
}

TEST(Precision, AllFiniteAndSelectTreeLookAtEveryTensor) {
  const std::vector<Tensor> good{ones({2}), arange(2), zeros({0})};
  const std::vector<Tensor> bad{asarray<float>({1, -INFINITY}), arange(2) + 5, zeros({0})};
  EXPECT_HOLDS(train::select_tree(train::all_finite(good), good, bad)[1], {0, 1});
  EXPECT_HOLDS(train::select_tree(train::all_finite(bad), good, bad)[1], {5, 6});
  EXPECT_ERROR(train::select_tree(true, ones({2}), ones({1})), "[2]", "[1]");
}

TEST(MixedFit, AHalfModelGetsMasterWeightsUnasked) {
  // Each step is less than half of float16's spacing below 1.
  Scalar run;
  run.weight = ones({}, float16);
  run.sgd.rate = 1e-4;
  run.fit(squared_distance, zeros({1}, float16), {.epochs = 100});
  EXPECT_EQ(run.weight.dtype(), float32);
  EXPECT_NEAR(run.weight.item<double>(), std::pow(1 - 2e-4, 100), 1e-5);
}

TEST(MixedFit, SkipsStepsUntilTheGradientFits) {
  // The gradient is 10, which fits in float16 at a scale of 4096 but not of 8192.
  Scalar run;
  const train::FitResult result =
      run.fit(weighted_sum, full({1}, 10.0), {.epochs = 4, .precision = {.values = float16}});
  EXPECT_EQ(result.skipped_steps, 3);
  EXPECT_HOLDS(run.weight, {-1.5});
}

TEST(MixedFit, ASkippedStepChangesNothing) {
  Regression run;
  const std::vector<double> before = run.numbers();
  run.options = {.precision = {.values = float16}, .loss_scale = {.initial = 0x1p24}};
  EXPECT_EQ(run.fit().skipped_steps, 1);
  EXPECT_EQ(run.numbers(), before);
}

TEST(MixedFit, MasterWeightsKeepStepsTooSmallForTheValues) {
  for (const DType dtype : {float16, bfloat16}) {
    Scalar run{.weight = ones({}, dtype)};
    run.fit(weighted_sum, full({1}, 0x1p-14), {.epochs = 8, .precision = {.values = dtype}});
    EXPECT_EQ(run.weight.dtype(), float32);
    EXPECT_HOLDS(run.weight, {1 - 0x1p-13});
  }
}

TEST(MixedFit, GivesUpOnGradientsThatNoScaleMakesFinite) {
  const auto kinked = [](const Tensor& weight, const Tensor& x) { return sum(sqrt(weight - x)); };
  EXPECT_ERROR(Scalar().fit(kinked, ones({1}), {.epochs = 99, .precision = {.values = bfloat16}}),
               "not finite at any loss scale");
}

TEST(MixedFit, EveryPairOfPrecisionsFollowsFloat32) {
  Regression plain;
  const std::vector<double> expected = plain.fit().epoch_losses;
  for (const DType values : {float16, bfloat16, float32, float64}) {
    for (const DType gradients : {float16, bfloat16, float32, float64}) {
      SCOPED_TRACE(to_string(values) + " " + to_string(gradients));
      Regression run;
      run.options.precision = {values, gradients};
      run.options.loss_scale.initial = 256;
      const train::FitResult result = run.fit();
      EXPECT_HOLDS(asarray(result.epoch_losses), expected, 0.03);
      const DType master = values == float64 ? float64 : float32;
      EXPECT_EQ(run.model.mlp.layers[0].weight.dtype(), master);
      EXPECT_EQ(run.adam.means[0].dtype(), master);
      EXPECT_EQ(result.predict(run.rows.x).dtype(), master);
    }
  }
}

}  // namespace
}  // namespace jiffy::test
