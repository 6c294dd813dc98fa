#include "jiffy/data/split.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/indexing.hpp"
#include "support/expect.hpp"

namespace jiffy::data {
namespace {

TEST(Split, EveryRowIsInOnePartAndTheSeedDecidesWhich) {
  const auto split_by = [](std::uint64_t seed) {
    Rng rng(seed);
    return train_test_split(50, rng);
  };
  const Split split = split_by(1);
  const auto held = split.test.to_vector<double>();
  std::vector<double> all(50);
  ASSERT_EQ(held.size(), 10U);
  ASSERT_EQ(split.train.size(), 40);
  std::ranges::merge(split.train.to_vector<double>(), held, all.begin());
  EXPECT_HOLDS(arange(50), all);
  EXPECT_HOLDS(split_by(1).test, held);
  EXPECT_FALSE(test::holds(split_by(2).test, held));
}

TEST(Split, ClassesKeepTheirSharesAndALoneRowIsTrainedOn) {
  std::vector<std::int64_t> labels(80, 7);
  labels.resize(100, -1);
  labels.push_back(3);
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Rng rng(seed);
    const Split split = train_test_split(101, rng, {.stratify = asarray(labels)});
    const auto held = take(asarray(labels), split.test).to_vector<int>();
    EXPECT_EQ(std::ranges::count(held, 7), 16);
    EXPECT_EQ(std::ranges::count(held, -1), 4);
    EXPECT_EQ(std::ranges::count(held, 3), 0);
  }
}

TEST(Split, NeitherPartIsEmpty) {
  Rng rng(0);
  EXPECT_EQ(train_test_split(2, rng, {.test_size = 0.01}).test.size(), 1);
  EXPECT_EQ(train_test_split(2, rng, {.test_size = 0.99}).train.size(), 1);
  EXPECT_ERROR(train_test_split(1, rng), "at least 2 rows, not 1");
  EXPECT_ERROR(train_test_split(5, rng, {.test_size = test::kNan}), "between 0 and 1");
  EXPECT_ERROR(train_test_split(5, rng, {.stratify = arange(4)}), "5 integers, not int64[4]");
}

}  // namespace
}  // namespace jiffy::data
