#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Cumulative);

TEST_P(Cumulative, AZeroFactorComesBeforeAnyOverflow) {
  EXPECT_HOLDS(prod(arange(200.0)), {0});
  EXPECT_HOLDS(cumulative_prod(arange(200.0))(-1), {0});
}

TEST_P(Cumulative, ProductsDifferentiateAtZeros) {
  const auto of_product = grad([](const Tensor& x) { return prod(x); });
  const auto of_products = grad([](const Tensor& x) { return sum(cumulative_prod(x)); });
  EXPECT_HOLDS(of_product(asarray<float>({2, 0, 3})), {0, 6, 0});
  EXPECT_HOLDS(of_product(asarray<float>({0, 0, 3})), {0, 0, 0});
  EXPECT_HOLDS(of_products(asarray<float>({2, 0, 3})), {1, 8, 0});
  const Tensor looped = asarray<float>({2, 0, 3, 1, 1, 1, 1, 1, 1});
  EXPECT_HOLDS(of_product(looped), {0, 6, 0, 0, 0, 0, 0, 0, 0});
  EXPECT_HOLDS(of_products(looped), {1, 44, 0, 0, 0, 0, 0, 0, 0});
}

TEST_P(Cumulative, LongSumsDoNotDrift) {
  // In float32 the running total would reach 9998.56.
  EXPECT_HOLDS(cumulative_sum(full({100'000}, 0.1))(-1), {10'000}, 1e-7);
  EXPECT_HOLDS(cumulative_sum(ones({1024}, bfloat16))(-1), {1024});
}

TEST_P(Cumulative, LongTotalsHaveTheBitsOfAPlainLoop) {
  for (const std::int64_t length : {256, 1001}) {
    const Tensor x = astype(Rng(0).uniform({length}, 0.5, 1.6), float64) / 1.01;
    const std::vector<double> terms = x.to_vector<double>();
    std::vector<double> expected(terms.size());
    std::partial_sum(terms.begin(), terms.end(), expected.begin());
    EXPECT_HOLDS(cumulative_sum(x), expected);
    std::partial_sum(terms.begin(), terms.end(), expected.begin(), std::multiplies());
    EXPECT_HOLDS(cumulative_prod(x), expected);
    EXPECT_HOLDS(prod(x), {expected.back()});
  }
}

TEST_P(Cumulative, ASumOfNegativeZerosIsNegative) {
  for (const std::int64_t length : {2, 20, 300}) {
    const Tensor totals = cumulative_sum(full({length}, -0.0), 0, {.include_initial = true});
    EXPECT_FALSE(std::signbit(totals(0).item<float>()));
    EXPECT_TRUE(std::signbit(totals(-1).item<float>()));
  }
}

TEST_P(Cumulative, DiffGivesPlainEndsTheTensorsDtype) {
  const Tensor steps = diff(astype(asarray({1, 4}), uint8), {.prepend = 0, .append = 3});
  EXPECT_EQ(type_text(steps), "uint8[3]");
  EXPECT_HOLDS(steps, {1, 3, 255});
  EXPECT_HOLDS(diff(arange(3), {.n = INT64_MAX}), {});
}

TEST_P(Cumulative, RejectsMisuse) {
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(cumulative_sum(x), "cumulative_sum", "[2, 3]", "name one");
  EXPECT_ERROR(cumulative_prod(x, 2), "cumulative_prod", "axis 2");
  EXPECT_ERROR(cumulative_sum(x, 0, {.dtype = bool_}), "cumulative_sum", "bool");
  EXPECT_ERROR(diff(x, {.n = -1}), "diff", "-1");
  EXPECT_ERROR(diff(x, {.prepend = ones({3, 1})}), "diff", "[3, 1]", "[2, 3]");
  EXPECT_ERROR(diff(1), "diff", "axis -1");
}

}  // namespace
}  // namespace jiffy::test
