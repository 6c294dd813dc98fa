#include "jiffy/data/half_moons.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <vector>

namespace jiffy::test {
namespace {

/// How far each point lies outside its class's circle.
std::vector<double> distances_from_the_circles(const data::Examples& moons) {
  const std::vector<double> x = moons.x.to_vector<double>();
  std::vector<double> distances;
  for (const double label : moons.y.to_vector<double>()) {
    const std::size_t at = 2 * distances.size();
    distances.push_back(std::hypot(x[at] - label, x[at + 1] - label / 2) - 1);
  }
  return distances;
}

TEST(HalfMoons, WithoutNoiseTheClassesAlternateOnOppositeHalves) {
  Rng rng(0);
  const data::Examples moons = data::half_moons(51, rng, {.noise = 0});
  ASSERT_EQ(moons.x.shape(), Shape(51, 2));
  EXPECT_EQ(moons.x.dtype(), float32);
  EXPECT_EQ(moons.y.dtype(), int64);
  for (const double distance : distances_from_the_circles(moons)) EXPECT_NEAR(distance, 0, 1e-6);
  const std::vector<double> x = moons.x.to_vector<double>();
  const std::vector<std::size_t> y = moons.y.to_vector<std::size_t>();
  for (std::size_t at = 0; at < y.size(); ++at) {
    EXPECT_EQ(y[at], at % 2);
    EXPECT_TRUE(y[at] == 0 ? x[2 * at + 1] >= 0 : x[2 * at + 1] <= 0.5);
  }
}

TEST(HalfMoons, TheNoiseIsAStandardDeviation) {
  Rng rng(1);
  double squares = 0;
  for (const double distance :
       distances_from_the_circles(data::half_moons(2000, rng, {.noise = 0.05}))) {
    squares += distance * distance;
  }
  EXPECT_NEAR(std::sqrt(squares / 2000), 0.05, 0.005);
}

TEST(HalfMoons, NegativeSettingsAreRefused) {
  Rng rng(0);
  EXPECT_THROW(data::half_moons(-1, rng), Error);
  EXPECT_THROW(data::half_moons(4, rng, {.noise = -1}), Error);
}

}  // namespace
}  // namespace jiffy::test
