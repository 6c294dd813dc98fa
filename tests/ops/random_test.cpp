#include <cstdint>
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

TEST_P(RandomNumbers, RejectBadParametersWithoutMovingOn) {
  Rng rng(42);
  EXPECT_ERROR(rng.integers({1}, 3, 3), "integers", "3");
  EXPECT_ERROR(rng.uniform({1}, 0, 1, int32), "uniform", "int32");
  EXPECT_ERROR(rng.normal({1}, zeros({2})), "normal", "[2]", "[1]");
  EXPECT_ERROR(rng.bits({-1}), "[-1]");
  EXPECT_EQ(rng.bits({}).item<std::uint64_t>(), 0x4f6cc618de79f4b9);
}

}  // namespace
}  // namespace jiffy::test
