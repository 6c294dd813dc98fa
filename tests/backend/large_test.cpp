// Operands large enough for packing, cache blocking and blocked sums, against plain loops.

#include <cstdint>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/random.hpp"

namespace jiffy::test {
namespace {

struct Product {
  std::int64_t rows;
  std::int64_t inner;
  std::int64_t columns;
};

/// Whether `c` is exactly `a` times `b`, all row-major. It checks `c v = a (b v)` for a random `v`
/// of positive integers (Freivalds, 1977): any one wrong element shows, in quadratic time.
testing::AssertionResult is_product(const std::vector<double>& c, const std::vector<double>& a,
                                    const std::vector<double>& b, const Product& size) {
  const auto times = [](const std::vector<double>& matrix, const std::vector<double>& vector) {
    std::vector<double> result(matrix.size() / vector.size());
    const double* next = matrix.data();
    for (double& total : result) {
      for (const double factor : vector) total += *next++ * factor;
    }
    return result;
  };
  Random random(1);
  std::vector<double> probe(static_cast<std::size_t>(size.columns));
  for (double& weight : probe) weight = static_cast<double>(random.between(1, 1 << 20));
  const std::vector<double> actual = times(c, probe);
  const std::vector<double> expected = times(a, times(b, probe));
  for (std::size_t row = 0; row < expected.size(); ++row) {
    if (actual[row] == expected[row]) continue;
    const std::size_t inner = b.size() / probe.size();
    for (std::size_t column = 0; column < probe.size(); ++column) {
      double total = 0;
      for (std::size_t at = 0; at < inner; ++at) {
        total += a[row * inner + at] * b[at * probe.size() + column];
      }
      const double found = c[row * probe.size() + column];
      if (found == total) continue;
      return testing::AssertionFailure()
             << text("[{}, {}] is {}, not {}", row, column, found, total);
    }
  }
  return testing::AssertionSuccess();
}

/// The matrix in this dtype, stored by rows or by columns.
Tensor stored(const std::vector<double>& values, const Shape& shape, DType dtype, bool by_columns) {
  const Tensor x = astype(asarray(values, shape), dtype);
  const Tensor laid_out = by_columns ? transpose(x) : x;
  const Tensor copy = from_bytes(laid_out.to_bytes(), laid_out.shape(), dtype);
  return by_columns ? transpose(copy) : copy;
}

void check_each_layout(const Product& size, DType dtype) {
  Random random(0);
  const auto a = random.quarters<double>(size.rows * size.inner);
  const auto b = random.quarters<double>(size.inner * size.columns);
  for (const bool a_by_columns : {false, true}) {
    const Tensor left = stored(a, {size.rows, size.inner}, dtype, a_by_columns);
    for (const bool b_by_columns : {false, true}) {
      const Tensor right = stored(b, {size.inner, size.columns}, dtype, b_by_columns);
      EXPECT_TRUE(is_product(matmul(left, right).to_vector<double>(), a, b, size))
          << text("{} {} x {} x {}, transposed {} and {}", dtype, size.rows, size.inner,
                  size.columns, a_by_columns, b_by_columns);
    }
  }
}

BACKEND_SUITE(LargeMatmul);

TEST_P(LargeMatmul, IsExactAcrossCacheBlocksInEveryLayout) {
  // `reference` has no blocks to cross, and would take seconds.
  const Product size = GetParam() == "reference" ? Product{30, 110, 53} : Product{300, 1100, 530};
  check_each_layout(size, float32);
  check_each_layout(size, float64);
}

TEST_P(LargeMatmul, IsExactWhenOneSideIsThin) {
  for (const Product& size : std::vector<Product>{{1, 784, 129},
                                                  {1001, 300, 1},
                                                  {3, 20011, 2},
                                                  {2053, 2, 17},
                                                  {7, 3, 4099},
                                                  {1, 70001, 1},
                                                  {64, 784, 10}}) {
    check_each_layout(size, float32);
  }
}

TEST_P(LargeMatmul, RunsItsEpilogueOnceAfterTheLastBlock) {
  const Product size{37, 2100, 75};
  Random random(0);
  const auto a = random.quarters<double>(size.rows * size.inner);
  const auto b = random.quarters<double>(size.inner * size.columns);
  const auto bias = random.quarters<double>(size.columns);
  const auto layer = jit([](const Tensor& x, const Tensor& w, const Tensor& offset) {
    return matmul(x, w) * 2 + offset;
  });
  std::vector<double> c =
      layer(stored(a, {size.rows, size.inner}, float32, false),
            stored(b, {size.inner, size.columns}, float32, true), astype(asarray(bias), float32))
          .to_vector<double>();
  for (std::size_t at = 0; at < c.size(); ++at) c[at] = (c[at] - bias[at % bias.size()]) / 2;
  EXPECT_TRUE(is_product(c, a, b, size));
}

TEST_P(LargeMatmul, MayReplaceItsOwnOperandInTheState) {
  const Product size{131, 131, 131};
  const auto a = Random(0).quarters<double>(size.rows * size.inner);
  Tensor w = stored(a, {size.rows, size.inner}, float32, false);
  jit([](Tensor& state) { state = matmul(state, state); })(w);
  EXPECT_TRUE(is_product(w.to_vector<double>(), a, a, size));
}

BACKEND_SUITE(LongSum);

TEST_P(LongSum, OfAMillionFloatsIsAccurateAlongEveryAxis) {
  constexpr std::int64_t kCount = 1'000'003;
  const std::vector<float> tenths(4 * kCount, 0.1F);
  const double total = double{0.1F} * kCount;
  const std::span<const float> all(tenths);
  EXPECT_HOLDS(sum(borrow(all.first(kCount), {kCount})), {total}, 1e-5);
  EXPECT_HOLDS(sum(borrow(all.first(2 * kCount), {kCount, 2}), 0), {total, total}, 1e-5);
  EXPECT_HOLDS(sum(borrow(all.first(2 * kCount), {2, kCount}), 1), {total, total}, 1e-5);
  EXPECT_HOLDS(sum(borrow(all, {2, kCount, 2}), 1), {total, total, total, total}, 1e-5);
  EXPECT_HOLDS(sum(borrow(all.first(2'000'000), {1000, 2, 1000}), {0, 2}), {1e5, 1e5}, 1e-5);
  EXPECT_HOLDS(mean(borrow(all.first(2 * kCount), {kCount, 2})(slice(), 1)), {0.1}, 1e-5);
}

TEST_P(LongSum, OfAMillionDoublesIsAccurate) {
  const Tensor tenths = asarray(std::vector<double>(1'000'000, 0.1));
  EXPECT_HOLDS(sum(tenths), {1e5}, 2e-14);
  EXPECT_HOLDS(matmul(tenths, tenths), {1e4}, 2e-14);
}

TEST_P(LongSum, InsideAMatmulIsAccurate) {
  constexpr std::int64_t kCount = 1'000'000;
  const Tensor tenths = asarray(std::vector<float>(2 * kCount, 0.1F), {kCount, 2});
  const Tensor units = asarray(std::vector<float>(kCount, 1));
  EXPECT_HOLDS(matmul(units, tenths), {1e5, 1e5}, 1e-5);
  EXPECT_HOLDS(matmul(reshape(tenths, {2, kCount}), units), {1e5, 1e5}, 1e-5);
}

TEST_P(LongSum, InsideAMatmulThatIsTakenInPartsIsAccurate) {
  constexpr std::int64_t kCount = 1'000'000;
  const Tensor units = asarray(std::vector<float>(5 * kCount, 1), {5, kCount});
  const Tensor sevens = asarray(std::vector<float>(8 * kCount, 0.7F), {kCount, 8});
  EXPECT_HOLDS(matmul(units, sevens), std::vector<double>(40, 7e5), 1e-5);
  EXPECT_HOLDS(matmul(transpose(sevens), sevens), std::vector<double>(64, 4.9e5), 1e-5);
}

TEST_P(LongSum, OfARepeatedIndexsGradientIsAccurate) {
  const auto f = [](const Tensor& x) { return sum(take(x, zeros({200'000}, int64)) * 0.1); };
  EXPECT_HOLDS(grad(f)(ones({2})), {2e4, 0}, 1e-5);
}

TEST_P(LongSum, DownOrUpTheColumnsOfAWideArrayIsExact) {
  constexpr std::size_t kRows = 601;
  constexpr std::size_t kColumns = 1003;
  const auto values = Random(0).quarters<float>(kRows * kColumns);
  std::vector<double> expected(kColumns);
  for (std::size_t at = 0; at < values.size(); ++at) expected[at % kColumns] += values[at];
  const Tensor x = asarray(values, {kRows, kColumns});
  EXPECT_HOLDS(sum(x, 0), expected);
  EXPECT_HOLDS(sum(flip(x, 0), 0), expected);
}

TEST_P(LongSum, CountsEveryTermOnceOverAnyAxes) {
  const Shape shape{131, 19, 67};
  const auto values = Random(0).quarters<float>(shape[0] * shape[1] * shape[2]);
  const Tensor x = asarray(values, shape);
  for (const Axes& axes : std::vector<Axes>{0, 1, 2, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}}) {
    Shape kept = shape;
    for (const std::int64_t axis : axes) kept[static_cast<std::size_t>(axis)] = 1;
    std::vector<double> expected(static_cast<std::size_t>(kept[0] * kept[1] * kept[2]));
    for (std::int64_t at = 0; at < x.size(); ++at) {
      const std::int64_t plane = at / (shape[1] * shape[2]) % kept[0];
      const std::int64_t row = at / shape[2] % shape[1] % kept[1];
      const std::int64_t place = (plane * kept[1] + row) * kept[2] + at % shape[2] % kept[2];
      expected[static_cast<std::size_t>(place)] += values[static_cast<std::size_t>(at)];
    }
    EXPECT_HOLDS(sum(x, axes), expected) << to_string(axes);
  }
}

}  // namespace
}  // namespace jiffy::test
