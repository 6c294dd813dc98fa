#include "jiffy/train/fit.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/nn/dropout.hpp"
#include "jiffy/nn/normalization.hpp"
#include "jiffy/transform/jit.hpp"
#include "train/problem.hpp"

namespace jiffy::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;
using train::FitOptions;
using train::FitResult;
using train::Progress;

TEST(Fit, TakesTheStepsOfGradientDescent) {
  // Each step halves the distance to its batch's mean: 4, and then 10.
  Scalar run;
  const FitResult result = run.fit(squared_distance, asarray<double>({3, 5, 10}),
                                   {.epochs = 2, .batch = 2, .shuffle = false});
  EXPECT_THAT(result.batch_losses, ElementsAre(10, 56.25, 6.0625, 23.765625));
  EXPECT_THAT(result.rates, ElementsAre(0.25, 0.25, 0.25, 0.25));
  EXPECT_HOLDS(run.weight, {7.5625});
  EXPECT_FALSE(result.stopped);
  EXPECT_GT(result.compile_seconds, 0);
  EXPECT_GT(result.first_step_seconds, 0);
}

TEST(Fit, WeighsAShortLastBatchByItsSize) {
  const Tensor losses = asarray<double>({1, 1, 1, 1, 6});
  for (const bool shuffle : {false, true}) {
    EXPECT_THAT(Scalar().fit(mean_example, losses, {.batch = 2, .shuffle = shuffle}).epoch_losses,
                ElementsAre(2));
  }
  EXPECT_THAT(Scalar().fit(mean_example, losses, {.batch = INT64_MAX}).epoch_losses,
              ElementsAre(2));
}

TEST(Fit, CanLeaveOutAShortLastBatch) {
  const FitResult result =
      Scalar().fit(mean_example, asarray<double>({1, 1, 3, 3, 60}),
                   {.epochs = 2, .batch = 2, .shuffle = false, .drop_last = true});
  EXPECT_THAT(result.batch_losses, ElementsAre(1, 3, 1, 3));
  EXPECT_THAT(result.epoch_losses, ElementsAre(2, 2));
}

TEST(Fit, ShufflesEachEpochEvenlyAndAsTheSeedSays) {
  const auto visits = [](std::uint64_t seed) {
    return Scalar()
        .fit(mean_example, arange(3, float64), {.epochs = 600, .batch = 1, .seed = seed})
        .batch_losses;
  };
  const std::vector<double> seen = visits(0);
  std::multiset<std::vector<double>> orders;
  for (auto first = seen.begin(); first != seen.end(); first += 3) orders.emplace(first, first + 3);
  // Each of the six orders is expected 100 times, with a deviation of 9.
  std::vector<double> order{0, 1, 2};
  std::size_t total = 0;
  do {
    EXPECT_NEAR(static_cast<double>(orders.count(order)), 100, 35);
    total += orders.count(order);
  } while (std::ranges::next_permutation(order).found);
  EXPECT_EQ(total, 600);
  EXPECT_EQ(visits(0), seen);
  EXPECT_NE(visits(1), seen);
}

TEST(Fit, FollowsAScheduleWithoutTracingAgain) {
  static int traces = 0;
  const auto loss = [](const Tensor& weight, const Tensor& x) {
    ++traces;
    return squared_distance(weight, x);
  };
  const std::vector<double> rates{0.25, 0.125, 0.5};
  Scalar run;
  std::vector<double> weights;
  const FitResult result = run.fit(
      loss, zeros({3}, float64),
      {.batch = 1,
       .schedule = [&](std::int64_t step) { return rates.at(static_cast<std::size_t>(step)); },
       .on_batch = [&](Progress& /*at*/) { weights.push_back(run.weight.item<double>()); }});
  EXPECT_THAT(weights, ElementsAre(0.5, 0.375, 0));
  EXPECT_EQ(result.rates, rates);
  EXPECT_EQ(std::exchange(traces, 0), 1);
}

TEST(Fit, ClipsTheGradient) {
  Scalar run;
  run.fit(squared_distance, asarray<double>({101}), {.clip_norm = 2});
  EXPECT_HOLDS(run.weight, {1.5}, 1e-6);
}

TEST(Fit, TellsCallbacksWhereItIsAndStopsWhenAsked) {
  std::string log;
  const auto note = [&](char kind, const Progress& at) {
    log += kind + std::to_string(at.epoch) + ":" + std::to_string(at.step) + "=" +
           std::to_string(static_cast<int>(at.loss)) + " ";
    EXPECT_EQ(at.epochs, 5);
    EXPECT_EQ(at.steps, 10);
  };
  const FitResult result = Scalar().fit(mean_example, asarray<double>({2, 4}),
                                        {.epochs = 5,
                                         .batch = 1,
                                         .shuffle = false,
                                         .on_batch =
                                             [&](Progress& at) {
                                               note('b', at);
                                               at.stop = at.step == 3;
                                             },
                                         .on_epoch = [&](Progress& at) { note('e', at); }});
  EXPECT_EQ(log, "b1:1=2 b1:2=4 e1:2=3 b2:3=2 ");
  EXPECT_TRUE(result.stopped);
  EXPECT_THAT(result.epoch_losses, ElementsAre(3));
}

TEST(Fit, StopsAtTheFlag) {
  std::atomic<bool> flag = false;
  const FitOptions options{
      .epochs = 9, .on_epoch = [&](Progress& at) { flag = at.epoch == 2; }, .stop = &flag};
  EXPECT_EQ(Scalar().fit(mean_example, ones({1}), options).batch_losses.size(), 2);
  const FitResult never_begun = Scalar().fit(mean_example, ones({1}), options);
  EXPECT_TRUE(never_begun.stopped);
  EXPECT_TRUE(never_begun.batch_losses.empty());
}

TEST(Fit, SeesWhatACallbackChanges) {
  Scalar run;
  const auto meddle = [&](Progress& at) {
    if (at.epoch > 1) return;
    run.weight = full({}, 8, float64);
    run.sgd.rate = 0.125;
    run.sgd.weight_decay = 2;
  };
  run.fit(squared_distance, zeros({1}, float64), {.epochs = 2, .on_epoch = meddle});
  EXPECT_HOLDS(run.weight, {8 - (0.125 * (16 + 16))});
}

TEST(Fit, LeavesTheModelWholeWhenSomethingThrows) {
  Scalar run;
  const auto give_up = [](Progress& /*at*/) { throw std::logic_error("enough"); };
  EXPECT_THROW(run.fit(squared_distance, zeros({1}), {.epochs = 3, .on_batch = give_up}),
               std::logic_error);
  EXPECT_HOLDS(run.weight, {0.5});
  const auto no_scalar = [](const Tensor& weight, const Tensor& x) { return weight * x; };
  EXPECT_ERROR(run.fit(no_scalar, zeros({2}), {}), "scalar, not float64[2]");
  EXPECT_HOLDS(run.weight, {0.5});
}

TEST(Fit, EndsWithTheBestEpochAndRunsOutOfPatience) {
  // The weight goes 1/2, 1/4, 1/8, ..., and passes 0.13 after the third epoch.
  Scalar run;
  const FitResult result =
      run.fit(squared_distance, zeros({1}),
              {.epochs = 20,
               .validate = [&] { return std::abs(run.weight.item<double>() - 0.13); },
               .patience = 2});
  EXPECT_EQ(result.best_epoch, 3);
  EXPECT_EQ(result.scores.size(), 5);
  EXPECT_FALSE(result.stopped);
  EXPECT_HOLDS(run.weight, {0.125});

  const FitResult unscored =
      run.fit(squared_distance, zeros({1}), {.validate = [] { return kNan; }});
  EXPECT_FALSE(unscored.best_epoch);
}

TEST(Fit, StreamsMatchOneStream) {
  Regression one;
  const FitResult expected = one.fit();
  EXPECT_LT(expected.epoch_losses.back(), expected.epoch_losses.front());
  for (const int streams : {3, 16}) {
    Regression many;
    many.options.streams = streams;
    EXPECT_THAT(many.fit().batch_losses, Pointwise(DoubleNear(1e-5), expected.batch_losses));
    EXPECT_THAT(many.numbers(), Pointwise(DoubleNear(1e-5), one.numbers()));
    EXPECT_HOLDS(*many.model.batches, {12});
    EXPECT_HOLDS(*many.model.gain, {0.7F});
  }
}

TEST(Fit, GivesEachStepAndStreamItsOwnRandomNumbers) {
  // The examples are 1 and -1, so two streams that drew alike would cancel.
  const auto loss = [](const Tensor& weight, Rng& rng, const Tensor& x) {
    return mean(x * rng.uniform({})) + 0 * weight;
  };
  Scalar run;
  const std::vector<double> losses =
      train::fit(run.weight, run.sgd, loss, asarray<float>({1, -1}), {.epochs = 5, .streams = 2})
          .batch_losses;
  const std::set<double> distinct(losses.begin(), losses.end());
  EXPECT_EQ(distinct.size(), 5);
  EXPECT_FALSE(distinct.contains(0));
}

TEST(Fit, ReturnsTheFinalModelCompiled) {
  Regression run;
  const FitResult result = run.fit();
  const Tensor expected = run.model(run.rows.x);
  run.model = Regression().model;
  EXPECT_HOLDS(result.predict(run.rows.x), expected.to_vector<double>(), 1e-5);
  EXPECT_ERROR(Scalar().fit(mean_example, ones({1}), {}).predict(ones({1})),
               "no const call operator");
}

struct Guarded {
  nn::BatchNorm1d norm = nn::BatchNorm1d(1);
  nn::Dropout dropout = {};
  Tensor weight;
  JIFFY_FIELDS(norm, dropout, weight);

  Tensor operator()(const Tensor& x) const { return dropout(norm(x)) * weight; }
};

TEST(Fit, ValidatesAndPredictsInEvaluationMode) {
  Guarded model{.weight = ones({1})};
  optim::SGD sgd(model, {.rate = 0});
  const auto loss = [](Guarded& net, Rng& rng, const Tensor& x) {
    return mean(net.dropout(net.norm(x), rng) * net.weight);
  };
  const Tensor x = asarray<float>({1, 3}, {2, 1});
  const FitResult result = train::fit(
      model, sgd, loss, x,
      {.epochs = 2, .validate = [&] { return std::as_const(model)(x)(0).item<double>(); }});
  // The running mean goes from 0 towards 2, and the running variance from 1 towards 2.
  const double first = (1 - 0.2) / std::sqrt(1.1);
  const double second = (1 - 0.38) / std::sqrt(1.19);
  EXPECT_THAT(result.scores, Pointwise(DoubleNear(1e-4), {first, second}));
  EXPECT_HOLDS(result.predict(x)(0), {second}, 1e-4);
  EXPECT_TRUE(model.norm.training && model.dropout.training);
}

TEST(Fit, CountsItsMemoryAndProfilesWithoutChangingTheRun) {
  Regression plain;
  plain.fit();
  Regression run;
  run.options.profile = {.samples = 2};
  const FitResult result = run.fit();
  EXPECT_EQ(result.profile.value().samples, 2);
  EXPECT_FALSE(result.profile->instructions.empty());
  EXPECT_EQ(run.numbers(), plain.numbers());

  // The weights and their velocities, but not the examples.
  Scalar wide{.weight = ones({1000}, float64)};
  wide.sgd = optim::SGD(wide.weight, {.momentum = 0.5});
  const auto loss = [](const Tensor& weight, const Tensor& x) { return mean(weight) * mean(x); };
  const std::int64_t bytes =
      wide.fit(loss, ones({50'000}), {.batch = 25'000, .shuffle = false}).memory_bytes;
  EXPECT_GE(bytes, 16'000);
  EXPECT_LT(bytes, 50'000);
}

TEST(Fit, StopsARunThatDivergesAndSaysWhatToTry) {
  const auto fit_at = [](double rate, std::int64_t epochs, double x = 0) {
    Scalar run;
    run.sgd.rate = rate;
    run.fit(squared_distance, full({1}, x, float64), {.epochs = epochs});
  };
  EXPECT_ERROR(fit_at(1e100, 9), "diverged at step 3", "the loss is inf", "a rate below 1e+100");
  EXPECT_ERROR(fit_at(2, 5), "grown from 1 to 6.56e+03");
  EXPECT_ERROR(fit_at(1e308, 1, -9), "`model.` is not finite");
  EXPECT_ERROR(fit_at(0.1, 9, kNan), "at step 1", "look for a NaN");
  EXPECT_THROW(fit_at(2, 5), train::Diverged);
}

TEST(Fit, DoesNotTakeAnOutlierForDivergence) {
  Tensor x = zeros({20}, float64);
  x.at(19) = 1000;
  Scalar run;
  run.sgd.rate = 1e-4;
  const train::FitResult result =
      run.fit(squared_distance, x, {.epochs = 2, .batch = 2, .shuffle = false});
  EXPECT_GT(result.epoch_losses.back(), 10'000 * result.batch_losses.front());
}

TEST(Fit, RefusesBadInputAndLeavesTheModelAlone) {
  Scalar run;
  const auto fit = [&](const FitOptions& options) {
    run.fit(squared_distance, ones({3}), options);
  };
  EXPECT_ERROR(fit({.epochs = -1}), "`epochs`", "-1");
  EXPECT_ERROR(fit({.epochs = INT64_MAX, .batch = 1}), "too many");
  EXPECT_ERROR(fit({.batch = 0}), "`batch`");
  EXPECT_ERROR(fit({.schedule = [](std::int64_t /*step*/) { return kNan; }}),
               "`schedule(0)` is nan");
  EXPECT_ERROR(fit({.clip_norm = 0}), "`clip_norm`");
  EXPECT_ERROR(fit({.streams = 0}), "`streams`");
  EXPECT_ERROR(fit({.precision = {.gradients = int8}}), "`precision`", "int8");
  EXPECT_ERROR(fit({.compile = {.backend = "abacus"}}), "abacus");
  EXPECT_ERROR(fit({.patience = 3}), "`validate`");
  EXPECT_ERROR(run.fit(squared_distance, zeros({0, 2}), {}), "no examples", "[0, 2]");
  EXPECT_ERROR(run.fit(squared_distance, 1.0, {}), "scalar");
  const auto fit_all = [&](const std::vector<Tensor>& examples) {
    train::fit(run.weight, run.sgd, squared_distance, examples);
  };
  EXPECT_ERROR(fit_all({}), "no tensor");
  EXPECT_ERROR(fit_all({ones({3}), ones({4, 2})}), "[3] and [4, 2]");
  EXPECT_ERROR(fit_all({ones({3}), ones({3})}), "takes 1 tensors", "hold 2");
  EXPECT_ERROR(jit([&] { fit({}); })(), "inside jit");
  EXPECT_HOLDS(run.weight, {1});

  run.weight = ones({}, int32);
  EXPECT_ERROR(fit({}), "nothing to train");
}

}  // namespace
}  // namespace jiffy::test
