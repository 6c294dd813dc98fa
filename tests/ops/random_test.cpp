#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(RandomNumbers);

using Words = std::vector<std::uint64_t>;

TEST_P(RandomNumbers, AreThreefryOfTheSeedAndACounter) {
  // From JAX's threefry2x32, with the low words first.
  const Words expected = {0x4f6cc618de79f4b9, 0xfe251627268fd86c, 0x1b41c6e88533bc2a};
  EXPECT_EQ(Rng(42).bits({3}).to_vector<std::uint64_t>(), expected);
  Rng rng(42);
  rng.bits({1, 2});
  EXPECT_EQ(rng.bits({}).item<std::uint64_t>(), expected[2]);
}

TEST_P(RandomNumbers, UseEveryBitOfTheSeedAndCounter) {
  Rng rng(0x0370734413198a2e);
  tree::for_each(rng, [](const std::string& path, Tensor& leaf) {
    if (path == "counter") leaf = asarray<std::uint64_t>({0x85a308d3243f6a88}, {});
  });
  EXPECT_EQ(rng.bits({}).item<std::uint64_t>(), 0x483df7a0c4923a9c);
}

TEST_P(RandomNumbers, AreTheSameAsOnReference) {
  const auto draw = [](Rng rng) {
    return std::vector{rng.uniform({67}, -1, 3), rng.uniform({67}, 0, 1, float64),
                       rng.integers({67}, -5, 1000)};
  };
  const std::vector<Tensor> expected = jit(draw, {.backend = "reference"})(Rng(3));
  const std::vector<Tensor> actual = draw(Rng(3));
  for (std::size_t at = 0; at < expected.size(); ++at)
    EXPECT_EQ(actual[at].to_bytes(), expected[at].to_bytes());
}

// Each tolerance below is about five standard errors.

TEST_P(RandomNumbers, UniformHasTheRightRangeAndMoments) {
  for (const DType dtype : {float32, float64}) {
    const Tensor x = Rng(0).uniform({40'000}, 1, 4, dtype);
    eval(x);
    EXPECT_EQ(x.dtype(), dtype);
    EXPECT_HOLDS(all((x >= 1) & (x < 4)), {1});
    EXPECT_NEAR(mean(x).item<double>(), 2.5, 0.022);
    EXPECT_NEAR(mean(square(x - 2.5)).item<double>(), 0.75, 0.017);
  }
}

TEST_P(RandomNumbers, UniformNeverRoundsUpToItsOpenEnd) {
  EXPECT_HOLDS(max(Rng(0).uniform({100}, 1, 1 + 0x1p-23)), {1});
}

TEST_P(RandomNumbers, NormalHasTheRightMoments) {
  for (const DType dtype : {float32, float64}) {
    const Tensor z = (Rng(0).normal({40'000}, 3, 2, dtype) - 3) / 2;
    eval(z);
    EXPECT_NEAR(mean(z).item<double>(), 0, 0.025);
    EXPECT_NEAR(mean(square(z)).item<double>(), 1, 0.036);
    EXPECT_NEAR(mean(pow(z, 4)).item<double>(), 3, 0.25);
    EXPECT_NEAR(mean(z(slice(1, {})) * z(slice({}, -1))).item<double>(), 0, 0.025);
  }
}

TEST_P(RandomNumbers, IntegersAreEquallyLikely) {
  const Tensor draws = Rng(0).integers({40'000, 1}, -2, 2);
  EXPECT_HOLDS(mean(draws == arange(-3, 3), 0), {0, 0.25, 0.25, 0.25, 0.25, 0}, 0.044);
  EXPECT_NEAR(mean(Rng(0).integers({2500}, INT64_MIN, INT64_MAX) < 0).item<double>(), 0.5, 0.05);
}

TEST_P(RandomNumbers, HalvesKeepToTheirRangeAndMoments) {
  for (const DType dtype : {float16, bfloat16}) {
    const Tensor x = Rng(0).uniform({40'000}, 0, 1, dtype);
    EXPECT_EQ(x.dtype(), dtype);
    EXPECT_HOLDS(all((x >= 0) & (x < 1)), {1});
    EXPECT_NEAR(mean(astype(x, float32)).item<double>(), 0.5, 0.008);
    const Tensor z = Rng(0).normal({40'000}, 0, 1, dtype);
    EXPECT_EQ(z.dtype(), dtype);
    EXPECT_NEAR(mean(square(astype(z, float32))).item<double>(), 1, 0.036);
  }
}

/// The logarithm of the probability that a standard normal exceeds `x`.
double log_normal_survival(double x) {
  if (x < 30) return std::log(std::erfc(x / std::numbers::sqrt2) / 2);
  const double r = 1 / (x * x);
  const double series = 1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)));
  return -x * x / 2 + std::log(series / (x * std::sqrt(2 * std::numbers::pi)));
}

TEST_P(RandomNumbers, TruncatedNormalInvertsItsDistributionFunctionEvenFarOut) {
  const std::vector<double> u = Rng(0).uniform({500}, 0, 1, float64).to_vector<double>();
  const std::vector<std::pair<double, double>> intervals = {
      {-2, 2}, {-kInf, kInf}, {0, 1e-3}, {3.9, kInf}, {4, kInf}, {6, 6.1}, {40, kInf}, {1e3, 1e4}};
  for (const auto& [lower, upper] : intervals) {
    const auto share_below = [from = log_normal_survival(lower)](double x) {
      return -std::expm1(log_normal_survival(x) - from);
    };
    const auto x = Rng(0).truncated_normal({500}, lower, upper, float64).to_vector<double>();
    const auto y = Rng(0).truncated_normal({500}, -upper, -lower, float64).to_vector<double>();
    for (std::size_t at = 0; at < u.size(); ++at) {
      ASSERT_NEAR(share_below(x[at]) / share_below(upper), u[at], 1e-8) << lower;
      ASSERT_NEAR(share_below(-y[at]) / share_below(upper), 1 - u[at], 1e-8) << -lower;
    }
  }
}

TEST_P(RandomNumbers, TruncatedNormalStaysWithinItsBounds) {
  const Tensor lower = asarray<double>({-0.1, 1, 3, 7, -1e4, 6e4}, {6, 1});
  for (const DType dtype : {float16, bfloat16, float32, float64}) {
    const Tensor x = Rng(0).truncated_normal({6, 500}, lower, lower + 0.01, dtype);
    EXPECT_HOLDS(all((x >= astype(lower, dtype)) & (x <= astype(lower + 0.01, dtype))), {1});
  }
  EXPECT_HOLDS(Rng(0).truncated_normal({1}, 1e300, kInf, float64), {1e300});
}

TEST_P(RandomNumbers, TruncatedNormalHasAFiniteGradientBesideAnInfiniteBound) {
  const auto total = [](const Tensor& lower) {
    return sum(Rng(0).truncated_normal({50, 3}, lower, kInf));
  };
  EXPECT_HOLDS(grad(total)(asarray<float>({-1, 2, 20})) > 0, {1, 1, 1});
}

TEST_P(RandomNumbers, IntegersTakeTensorBoundsAndADType) {
  const Tensor draws =
      Rng(0).integers({2000, 4}, asarray({-128, 5, 9, -999}), asarray({128, 7, 9, 999}), int8);
  EXPECT_EQ(draws.dtype(), int8);
  EXPECT_HOLDS(min(draws, 0), {-128, 5, 9, -128});
  EXPECT_HOLDS(max(draws, 0), {127, 6, 9, 127});
  EXPECT_HOLDS(max(Rng(0).integers({4000}, 0, 256, uint8)), {255});
  // The first of the words above, modulo 1005.
  EXPECT_HOLDS(Rng(42).integers({}, -5, 1000), {0x4f6cc618de79f4b9 % 1005 - 5});
}

TEST_P(RandomNumbers, BernoulliIsTrueAsOftenAsAsked) {
  const Tensor draws = Rng(0).bernoulli({40'000, 4}, asarray<float>({0, 0.25, 0.9F, 1}));
  EXPECT_EQ(draws.dtype(), bool_);
  EXPECT_HOLDS(mean(draws, 0), {0, 0.25, 0.9, 1}, 0.044);
  EXPECT_HOLDS(all(draws(ellipsis, 3)), {1});
}

TEST_P(RandomNumbers, CategoricalFollowsTheSoftmaxOfItsLogits) {
  const Tensor logits =
      stack({log(asarray<double>({0, 2, 5, 3})), asarray<double>({1e30, 0, -kInf, 1e30})}, 1);
  const Tensor draws = Rng(0).categorical(logits, {.axis = 0, .shape = Shape{20'000, 2}});
  EXPECT_HOLDS(mean(one_hot(draws, 4), 0), {0, 0.2, 0.5, 0.3, 0.5, 0, 0, 0.5}, 0.07);
  EXPECT_EQ(type_text(Rng(0).categorical(logits)), "int64[4]");
}

TEST_P(RandomNumbers, PermutationsAreEquallyLikely) {
  const auto step = [](Rng rng, std::tuple<>) {
    const Tensor order = rng.permutation(3);
    return std::pair(rng, sum(order * asarray({9, 3, 1})));
  };
  const Tensor codes = scan(step, Rng(0), std::tuple<>(), {.length = 6000}).second;
  // The six orders of 0, 1 and 2, in base 3.
  const Tensor is_order = expand_dims(codes, -1) == asarray({5, 7, 11, 15, 19, 21});
  EXPECT_HOLDS(sum(is_order), {6000});
  EXPECT_HOLDS(sum(is_order, 0), std::vector<double>(6, 1000), 0.15);
}

TEST_P(RandomNumbers, PermutationMovesWholeSlices) {
  const Tensor x = reshape(arange(14), {2, 7});
  const Tensor order = Rng(1).permutation(7);
  EXPECT_HOLDS(Rng(1).permutation(x, -1), stack({order, order + 7}).to_vector<double>());
  EXPECT_EQ(type_text(Rng(1).permutation(0)), "int64[0]");
}

TEST_P(RandomNumbers, SplitGivesVmapAStreamSeededByEachOfItsWords) {
  const auto draw = [](Rng& rng) {
    return std::vector{rng.normal({5}),    rng.truncated_normal({5}),      rng.integers({5}, 0, 99),
                       rng.bernoulli({5}), rng.categorical(zeros({5, 9})), rng.permutation(5)};
  };
  const auto second_draws = [&](Rng& rng) {
    Rng streams = rng.split(3);
    vmap(draw)(streams);
    return vmap(draw)(streams);
  };
  Rng parent(42);
  const std::vector<Tensor> batches = jit(second_draws)(parent);
  const Words words = Rng(42).bits({4}).to_vector<std::uint64_t>();
  for (std::size_t at = 0; at < 3; ++at) {
    Rng stream(words[at]);
    draw(stream);
    const std::vector<Tensor> expected = draw(stream);
    for (std::size_t which = 0; which < expected.size(); ++which) {
      EXPECT_HOLDS(batches[which](at), expected[which].to_vector<double>());
    }
  }
  EXPECT_EQ(parent.bits({}).item<std::uint64_t>(), words[3]);
}

TEST_P(RandomNumbers, RejectBadParametersWithoutMovingOn) {
  Rng rng(42);
  EXPECT_ERROR(rng.integers({1}, 3, 3), "integers", "3");
  EXPECT_ERROR(rng.uniform({1}, 0, 1, int32), "uniform", "int32");
  EXPECT_ERROR(rng.normal({1}, zeros({2})), "normal", "[2]", "[1]");
  EXPECT_ERROR(rng.integers({1}, 0, 257, uint8), "integers", "256", "uint8");
  EXPECT_ERROR(rng.integers({1}, 0, 2.5), "integers", "bounds");
  EXPECT_ERROR(rng.integers({1}, 0, 2, float32), "integers", "float32");
  EXPECT_ERROR(rng.truncated_normal({1}, 2, 1), "truncated_normal", "2", "below");
  EXPECT_ERROR(rng.bernoulli({1}, 1.5), "bernoulli", "1.5");
  EXPECT_ERROR(rng.categorical(zeros({2, 0})), "categorical", "no classes");
  EXPECT_ERROR(rng.categorical(zeros({2, 3}), {.shape = Shape{1}}), "categorical", "[2, 3]", "[1]");
  EXPECT_ERROR(rng.permutation(-1), "permutation", "-1");
  EXPECT_ERROR(rng.permutation(zeros({2}), 1), "permutation", "axis 1");
  EXPECT_ERROR(rng.split(-1), "split", "-1");
  EXPECT_ERROR(Rng(0).split(3).uniform({3}), "[3]", "split", "vmap");
  EXPECT_ERROR(rng.bits({-1}), "[-1]");
  EXPECT_EQ(rng.bits({}).item<std::uint64_t>(), 0x4f6cc618de79f4b9);
}

template <class First>
constexpr bool takes_as_shape = requires(Rng rng, First first) { rng.normal(first, 1); } ||
                                requires(Rng rng, First first) { rng.uniform(first, 1, 5); } ||
                                requires(Rng rng, First first) { rng.integers(first, 9, 5); };

TEST(RngArguments, NumpysOrderOfADistributionsArgumentsDoesNotCompile) {
  EXPECT_FALSE(takes_as_shape<int>);
  EXPECT_TRUE(takes_as_shape<Shape>);
}

}  // namespace
}  // namespace jiffy::test
