#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <numbers>
#include <vector>

#include "export/exported.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

constexpr std::int64_t kDraws = 100'000;
using Curve = std::function<double(double)>;

/// Kolmogorov's statistic, times the root of the count. It is over this once in a thousand.
constexpr double kRareDistance = 1.95;

double distance_from(const Tensor& draws, const Curve& cdf) {
  std::vector<double> sorted = sort(draws).to_vector<double>();
  const auto count = static_cast<double>(sorted.size());
  double distance = 0;
  for (double below = 0; const double x : sorted) {
    if (std::isnan(x)) return kInf;
    distance = std::max({distance, cdf(x) - below / count, (below + 1) / count - cdf(x)});
    below += 1;
  }
  return distance * std::sqrt(count);
}

/// Pearson's statistic, as so many deviations above its mean. Rare counts are pooled.
double misfit_from(const Tensor& draws, const Curve& probability) {
  std::map<double, double> counts;
  for (const double k : draws.to_vector<double>()) counts[k] += 1;
  const auto total = static_cast<double>(draws.size());
  double statistic = 0;
  double cells = 0;
  double others_seen = total;
  double others_expected = total;
  for (const auto& [k, seen] : counts) {
    const double expected = total * probability(k);
    if (!(expected > 0)) return kInf;
    if (expected < 20) continue;
    statistic += std::pow(seen - expected, 2) / expected;
    cells += 1;
    others_seen -= seen;
    others_expected -= expected;
  }
  statistic += std::pow(others_seen - others_expected, 2) / std::max(others_expected, 1.0);
  return (statistic - cells) / std::sqrt(2 * cells);
}

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

TEST(Distributions, ContinuousOnesFitTheirClosedForms) {
  Rng rng(1);
  const auto expect_fit = [](const Tensor& draws, const Curve& cdf) {
    EXPECT_LT(distance_from(draws, cdf), kRareDistance);
  };
  expect_fit(rng.exponential({kDraws}, 3), [](double x) { return -std::expm1(-x / 3); });
  expect_fit(rng.gamma({kDraws}, 0.5), [](double x) { return std::erf(std::sqrt(x)); });
  expect_fit(rng.gamma({kDraws}, 1), [](double x) { return -std::expm1(-x); });
  expect_fit(rng.gamma({kDraws}, 2, 0.5),
             [](double x) { return 1 - (1 + 2 * x) * std::exp(-2 * x); });
  expect_fit(rng.gamma({kDraws}, 1e16, 1, float64),
             [](double x) { return normal_cdf((x - 1e16) / 1e8); });
  expect_fit(rng.beta({kDraws}, 0.5, 0.5),
             [](double x) { return 2 * std::asin(std::sqrt(x)) / pi; });
  expect_fit(rng.beta({kDraws}, 0.02, 1, float64), [](double x) { return std::pow(x, 0.02); });
  expect_fit(rng.standard_t({kDraws}, 1), [](double x) { return 0.5 + std::atan(x) / pi; });
  expect_fit(rng.standard_t({kDraws}, 2),
             [](double x) { return 0.5 + x / std::sqrt(8 + 4 * x * x); });
  expect_fit(rng.standard_t({kDraws}, kInf), normal_cdf);
  expect_fit(rng.dirichlet({kDraws}, asarray<float>({0.5, 1, 2.5}))(ellipsis, 1),
             [](double x) { return 1 - std::pow(1 - x, 3); });
}

TEST(Distributions, CountsFitTheirProbabilitiesOnBothSidesOfEachMethod) {
  Rng rng(2);
  for (const double rate : {0.01, 3.0, 9.99, 10.0, 40.0, 5000.0}) {
    const auto poisson = [&](double k) {
      return std::exp(k * std::log(rate) - rate - std::lgamma(k + 1));
    };
    EXPECT_LT(misfit_from(rng.poisson({kDraws}, rate), poisson), 4) << rate;
  }
  for (const auto& [count, chance] : std::vector<std::pair<int, double>>{{1, 0.3},
                                                                         {19, 0.5},
                                                                         {20, 0.5},
                                                                         {50, 0.9},
                                                                         {200, 0.93},
                                                                         {1'000'000, 2e-6},
                                                                         {5000, 0.2}}) {
    const auto binomial = [n = count, p = chance](double k) {
      return std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) +
                      k * std::log(p) + (n - k) * std::log1p(-p));
    };
    EXPECT_LT(misfit_from(rng.binomial({kDraws}, count, chance), binomial), 4) << count;
  }
  EXPECT_LT(distance_from(rng.poisson({kDraws}, 1e14),
                          [](double k) { return normal_cdf((k - 1e14) / 1e7); }),
            kRareDistance);
}

TEST(Distributions, MultivariateNormalHasItsMeanAndCovariance) {
  Rng rng(3);
  const Tensor mean = asarray<float>({1, -2});
  const Tensor covariance = asarray<float>({4, -1.5, -1.5, 1}, {2, 2});
  const Tensor centred = rng.multivariate_normal({kDraws}, mean, covariance) - mean;
  EXPECT_HOLDS(matmul(transpose(centred), centred) / kDraws, {4, -1.5, -1.5, 1}, 0.02);
  EXPECT_LT(distance_from(sum(centred, 1) / std::numbers::sqrt2, normal_cdf), kRareDistance);
  const Tensor each =
      rng.multivariate_normal({kDraws, 2}, mean, stack({covariance, 9 * covariance}));
  EXPECT_HOLDS(var(each, 0), {4, 1, 36, 9}, 0.02);
}

TEST(Distributions, ChoiceFollowsItsWeights) {
  Rng rng(4);
  const Tensor weights = asarray<float>({0, 1, 3, 0, 4, 0});
  const std::vector<double> shares = (weights / 8).to_vector<double>();
  const auto share = [&](double k) { return shares[static_cast<std::size_t>(k)]; };
  EXPECT_LT(misfit_from(rng.choice(6, {kDraws}, {.p = weights}), share), 4);
  EXPECT_LT(misfit_from(rng.choice(7, {kDraws}), [](double) { return 1.0 / 7; }), 4);

  // An ordered pair, as one number.
  const auto pairs = [&](const std::optional<Tensor>& p) {
    const auto draw = [&](Rng& own) { return own.choice(6, {2}, {.replace = false, .p = p}); };
    Rng streams = rng.split(kDraws / 5);
    return matmul(vmap(draw)(streams), asarray<std::int64_t>({6, 1}));
  };
  const auto in_turn = [](const Curve& single) {
    return [=](double pair) {
      const double first = std::floor(pair / 6);
      const double second = pair - 6 * first;
      return first == second ? 0 : single(first) * single(second) / (1 - single(first));
    };
  };
  EXPECT_LT(misfit_from(pairs(weights), in_turn(share)), 4);
  EXPECT_LT(misfit_from(pairs({}), in_turn([](double) { return 1.0 / 6; })), 4);
  EXPECT_EQ(type_text(rng.choice(zeros({2, 5, 3}), {4, 6}, {.axis = 1})), "float32[2, 4, 6, 3]");
}

TEST(Distributions, DerivativesOfDrawsAverageToThoseOfTheirMoments) {
  using Draw = std::function<Tensor(Rng&, const Tensor&)>;
  const auto moment = [](const Draw& draw) {
    return [=](const Tensor& parameter) {
      Rng rng(5);
      return mean(draw(rng, parameter));
    };
  };
  const auto at = [](double x) { return full({}, x, float64); };
  // Its mean is a (a + 1).
  const auto squares =
      moment([](Rng& rng, const Tensor& a) { return square(rng.gamma({kDraws}, a)); });
  for (const double a : {0.3, 1.0, 4.0, 500.0}) {
    EXPECT_HOLDS(grad(squares)(at(a)), {2 * a + 1}, 0.03) << a;
    EXPECT_HOLDS(grad(grad(squares))(at(a)), {2}, 0.05) << a;
  }
  const auto expect_slope = [&](const Draw& draw, double parameter, double slope) {
    EXPECT_HOLDS(grad(moment(draw))(at(parameter)), {slope}, 0.03);
    EXPECT_HOLDS(jvp(moment(draw), at(parameter), at(1)).second, {slope}, 0.03);
  };
  expect_slope([](Rng& rng, const Tensor& s) { return square(rng.exponential({kDraws}, s)); }, 3,
               12);
  expect_slope([](Rng& rng, const Tensor& b) { return rng.beta({kDraws}, 0.5, b); }, 1.5, -0.125);
  expect_slope([](Rng& rng, const Tensor& df) { return square(rng.standard_t({kDraws}, df)); }, 12,
               -0.02);
  expect_slope(
      [](Rng& rng, const Tensor& a) {
        return rng.dirichlet({kDraws}, stack({a, 1, 2}))(ellipsis, 0);
      },
      2, 0.12);
  expect_slope(
      [](Rng& rng, const Tensor& c) {
        return prod(
            rng.multivariate_normal({kDraws}, zeros({2}), reshape(stack({1, c, c, 1}), {2, 2})), 1);
      },
      0.3, 1);
}

BACKEND_SUITE(Draws);

/// Of each sampler that loops.
Tensor some_of_each(Rng& rng) {
  const Tensor parameters = asarray<double>({0.5, 4, 30, 700});
  return concat({rng.gamma({4}, parameters, 1, float64),
                 astype(rng.poisson({4}, parameters), float64),
                 astype(rng.binomial({4}, 1000, parameters / 1000), float64)});
}

TEST_P(Draws, AreTheSameOnEachBackEndAndInEachLaneOfABatch) {
  Rng rng(6);
  Rng streams = rng.split(3);
  std::vector<double> expected;
  for (int lane = 0; lane < 3; ++lane) {
    Rng own = tree::map([&](const Tensor& x) { return x(lane); }, streams);
    for (const double x : jit(some_of_each, {.backend = "reference"})(own).to_vector<double>())
      expected.push_back(x);
  }
  EXPECT_HOLDS(jit(vmap(some_of_each))(streams), expected, 1e-12);
}

TEST_P(Draws, OfAnElementDoNotDependOnHowManyFollowIt) {
  const auto first_of = [](std::int64_t count) {
    return Rng(1).poisson({count}, 12)(slice(0, 3000)).to_vector<double>();
  };
  EXPECT_EQ(first_of(3000), first_of(5000));
}

TEST_P(Draws, AreSoundAtTheEndsOfTheParameters) {
  Rng rng(7);
  EXPECT_HOLDS(rng.poisson({2}, 0), {0, 0});
  EXPECT_HOLDS(rng.binomial({3}, asarray({0, 50, 50}), asarray({0.5, 0.0, 1.0})), {0, 0, 50});
  EXPECT_HOLDS(rng.gamma({4}, asarray<double>({0, -1, kNan, kInf})), {kNan, kNan, kNan, kInf});
  // Every gamma draw behind these underflows.
  EXPECT_HOLDS(max(rng.dirichlet({3}, full({5}, 1e-9)), 1), {1, 1, 1});
  const Tensor coins = rng.beta({200}, 1e-9, 1e-9);
  EXPECT_HOLDS(all((coins == 0) | (coins == 1)) & any(coins == 0) & any(coins == 1), {1});
  EXPECT_EQ(type_text(rng.poisson({0, 2}, 30)), "int64[0, 2]");
  EXPECT_EQ(type_text(rng.gamma({0}, 2, 1, float16)), "float16[0]");
  EXPECT_EQ(type_text(rng.choice(0, {0})), "int64[0]");
}

TEST_P(Draws, RefuseParametersThatAreOutOfRange) {
  Rng rng(8);
  const auto read = [](const Tensor& x) { return x.to_vector<double>(); };
  EXPECT_ERROR(rng.gamma({2}, -1), "gamma", "concentration must be above 0", "-1");
  EXPECT_ERROR(rng.exponential({2}, 1, int32), "exponential", "floating-point");
  EXPECT_ERROR(rng.beta({2}, ones({3}), 1), "beta", "[3]", "[2]");
  EXPECT_ERROR(rng.dirichlet({2}, 1.0), "dirichlet", "must be a vector");
  EXPECT_ERROR(rng.poisson({2}, -1), "poisson", "rate must be from 0", "-1");
  EXPECT_ERROR(read(rng.poisson({2}, asarray({20.0, kNan}))), "poisson", "rate must be from 0");
  EXPECT_ERROR(rng.binomial({2}, 2.5, 0.5), "binomial", "integer");
  EXPECT_ERROR(read(rng.binomial({1}, 99, asarray({1.5}))), "binomial", "from 0 to 1");
  EXPECT_ERROR(rng.multivariate_normal({}, zeros({2}), eye(3)), "multivariate_normal", "[3, 3]");
  EXPECT_ERROR(read(rng.multivariate_normal({}, zeros({2}), -eye(2))), "multivariate_normal",
               "not positive definite");
  EXPECT_ERROR(rng.choice(2, {3}, {.replace = false}), "choice", "without replacement");
  EXPECT_ERROR(rng.choice(2, {3}, {.p = ones({3})}), "choice", "each of 2 items");
  EXPECT_ERROR(read(rng.choice(2, {3}, {.p = asarray({1, -1})})), "choice", "not negative");
  EXPECT_ERROR(read(rng.choice(2, {2}, {.replace = false, .p = asarray({1, 0})})), "fewer than 2");
}

TEST(Distributions, RunInExportedC) {
  const auto from_key = [](const Tensor& key) {
    Rng rng = tree::map([&](const Tensor& x) { return x + key; }, Rng(0));
    return some_of_each(rng);
  };
  const Tensor key = full({}, 9, uint64);
  const std::string printed =
      run_exported(export_c(from_key, {}, key),
                   "static model_workspace room; uint64_t key = 9; double y[12];"
                   "model_run(&key, y, &room); SHOW(y, 12);");
  EXPECT_HOLDS(from_key(key), numbers_in(printed), 1e-12);
}

}  // namespace
}  // namespace jiffy::test
