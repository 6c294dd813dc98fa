#include <cstdint>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Sorting);

TEST_P(Sorting, LeavesEqualZerosInTheirOrder) {
  const Tensor x = asarray<float>({0.0F, -0.0F, 1, 0.0F});
  EXPECT_HOLDS(1 / sort(x), {kInf, -kInf, kInf, 1});
  EXPECT_HOLDS(1 / sort(x, {.descending = true}), {1, kInf, -kInf, kInf});
}

TEST_P(Sorting, KeepsSubnormalsAndTellsThemApart) {
  constexpr float kTiny = 0x1p-149F;
  const Tensor x = asarray<float>({2 * kTiny, 0, kTiny, -kTiny});
  EXPECT_EQ(sort(x).to_vector<float>(), std::vector<float>({-kTiny, 0, kTiny, 2 * kTiny}));
  EXPECT_HOLDS(argsort(x), {3, 1, 2, 0});
}

TEST_P(Sorting, TopKTakesFromNoneToAll) {
  const Tensor x = asarray<float>({2, 7, 2, 5});
  EXPECT_EQ(type_text(top_k(x, 0).indices), "int64[0]");
  const auto [values, indices] = top_k(x, 4);
  EXPECT_HOLDS(values, {7, 5, 2, 2});
  EXPECT_HOLDS(indices, {1, 3, 0, 2});
}

TEST_P(Sorting, SearchFindsEveryPlaceInEveryLength) {
  for (std::int64_t length = 0; length < 20; ++length) {
    const Tensor odd = 2 * arange(length) + 1;
    const Tensor sought = arange(2 * length + 1);
    EXPECT_HOLDS(searchsorted(odd, sought), floor_divide(sought, 2).to_vector<double>());
    EXPECT_HOLDS(searchsorted(odd, sought, {.side = Side::right}),
                 floor_divide(sought + 1, 2).to_vector<double>());
  }
}

TEST_P(Sorting, SearchPromotesItsOperands) {
  EXPECT_HOLDS(searchsorted(asarray({1, 2, 3}), 2.5), {2});
  EXPECT_HOLDS(searchsorted(asarray<std::uint8_t>({1, 200}), asarray({-1, 300})), {0, 2});
  EXPECT_HOLDS(searchsorted(asarray<float>({0.1F}), 0.1, {.side = Side::right}), {1});
}

TEST_P(Sorting, SetsKeepEachNanAndOneZero) {
  const auto [values, counts] = unique_counts(asarray<double>({kNan, -0.0, 3, kNan, 0.0}));
  EXPECT_HOLDS(values, {0, 3, kNan, kNan});
  EXPECT_HOLDS(counts, {2, 1, 1, 1});
}

TEST(SortingMisuse, IsExplained) {
  const Tensor x = zeros({2, 3});
  EXPECT_ERROR(sort(x, {.axis = 2}), "sort", "axis 2");
  EXPECT_ERROR(argsort(1), "argsort", "0 axes");
  EXPECT_ERROR(top_k(x, 4), "top_k", "4", "[2, 3]");
  EXPECT_ERROR(top_k(x, -1), "top_k", "-1");
  EXPECT_ERROR(searchsorted(x, 1), "searchsorted", "[2, 3]", "vmap");
  EXPECT_ERROR(searchsorted(x(0), 1, {.sorter = arange(2)}), "searchsorted", "[3]", "int64[2]");
  EXPECT_ERROR(searchsorted(x(0), 1, {.sorter = x(0)}), "searchsorted", "float32[3]");
  EXPECT_ERROR(jit(unique_counts)(x), "unique_counts", "depends on the data");
}

}  // namespace
}  // namespace jiffy::test
