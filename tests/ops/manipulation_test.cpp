#include <cstdint>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Manipulation);

Tensor two_by_three() { return asarray({0, 1, 2, 3, 4, 5}, {2, 3}); }

TEST_P(Manipulation, ReshapeKeepsRowMajorOrderInAnyLayout) {
  const Tensor x = two_by_three();
  EXPECT_EQ(type_text(reshape(x, {-1, 2})), "int32[3, 2]");
  EXPECT_HOLDS(reshape(transpose(x), {6}), {0, 3, 1, 4, 2, 5});
  EXPECT_HOLDS(reshape(flip(x, {0, 1}), {3, 2}), {5, 4, 3, 2, 1, 0});
  EXPECT_HOLDS(reshape(broadcast_to(x(0), {2, 3}), {3, 2}), {0, 1, 2, 0, 1, 2});
  EXPECT_EQ(type_text(reshape(zeros({0, 3}), {-1, 5})), "float32[0, 5]");
  EXPECT_ERROR(reshape(x, {4, -1}), "reshape", "[2, 3]", "[4, -1]");
  EXPECT_ERROR(reshape(x, {-1, -1}), "only one");
  EXPECT_ERROR(reshape(zeros({0}), {0, -1}), "any extent");
}

TEST_P(Manipulation, ReordersAxes) {
  const Tensor x = reshape(arange(12), {2, 2, 3});
  EXPECT_HOLDS(permute_dims(x, {-1, 0, 1}), {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11});
  EXPECT_HOLDS(transpose(x), {0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11});
  EXPECT_HOLDS(matrix_transpose(x), {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11});
  EXPECT_ERROR(permute_dims(x, {0, 1}), "permute_dims", "[2, 2, 3]");
  EXPECT_ERROR(permute_dims(x, {0, 1, -2}), "twice");
  EXPECT_ERROR(matrix_transpose(arange(2)), "matrix_transpose", "[2]");
}

TEST_P(Manipulation, AddsDropsAndRepeatsAxes) {
  const Tensor x = two_by_three();
  EXPECT_EQ(type_text(expand_dims(x, {0, -1})), "int32[1, 2, 3, 1]");
  EXPECT_EQ(type_text(squeeze(zeros({1, 2, 1}), -1)), "float32[1, 2]");
  EXPECT_HOLDS(broadcast_to(x(slice(), slice(0, 1)), {2, 2}), {0, 0, 3, 3});
  EXPECT_ERROR(squeeze(x, 0), "squeeze", "[2, 3]");
  EXPECT_ERROR(expand_dims(x, 3), "expand_dims", "axis 3");
  EXPECT_ERROR(broadcast_to(x, {3}), "broadcast_to", "[2, 3]", "[3]");
}

TEST_P(Manipulation, JoinsAndPromotes) {
  const Tensor x = two_by_three();
  const Tensor joined = concat({x, zeros({2, 0}), full({2, 1}, 0.5)}, -1);
  EXPECT_EQ(type_text(joined), "float32[2, 4]");
  EXPECT_HOLDS(joined, {0, 1, 2, 0.5, 3, 4, 5, 0.5});
  EXPECT_HOLDS(stack({x(0), x(1)}, 1), {0, 3, 1, 4, 2, 5});
  EXPECT_ERROR(concat({x, transpose(x)}), "concat", "[2, 3]", "[3, 2]");
  EXPECT_ERROR(concat({}), "concat", "no tensors");
  EXPECT_ERROR(stack({x, x(0)}), "stack", "[2, 3]", "[3]");
}

TEST_P(Manipulation, TakePutsTheIndicesAxesInPlace) {
  const Tensor x = two_by_three();
  const Tensor taken = take(x, asarray({2, 0, -1, 1}, {2, 2}), 1);
  EXPECT_EQ(type_text(taken), "int32[2, 2, 2]");
  EXPECT_HOLDS(taken, {2, 0, 2, 1, 5, 3, 5, 4});
  EXPECT_HOLDS(take(x, 1), {3, 4, 5});
  EXPECT_EQ(type_text(take(x, zeros({0}, int64))), "int32[0, 3]");
}

TEST_P(Manipulation, OneHotMarksEachLabelAndRejectsAnyOther) {
  EXPECT_HOLDS(one_hot(asarray({2, 0}), 3), {0, 0, 1, 1, 0, 0});
  EXPECT_EQ(type_text(one_hot(zeros({2, 5}, uint8), 3, int8)), "int8[2, 5, 3]");
  EXPECT_HOLDS(one_hot(1, 2), {0, 1});
  EXPECT_ERROR(eval(one_hot(-1, 3)), "index -1", "from 0 to 2");
  EXPECT_ERROR(eval(one_hot(asarray({0, 3}), 3)), "index 3", "from 0 to 2");
  EXPECT_ERROR(one_hot(ones({2}), 3), "one_hot", "float32");
}

TEST_P(Manipulation, TakeReportsAnyIndexOutOfRange) {
  const Tensor x = two_by_three();
  for (const std::int64_t index :
       {std::int64_t{2}, std::int64_t{-3}, std::int64_t{1} << 32, INT64_MIN}) {
    EXPECT_ERROR(eval(take(x, asarray<std::int64_t>({0, index, 1}))), std::to_string(index),
                 "extent 2");
  }
  EXPECT_ERROR(take(zeros({0}), 0), "out of range");
  EXPECT_ERROR(take(x, 0.5), "take", "integers");
}

TEST_P(Manipulation, BroadcastsAnyNumberOfShapes) {
  EXPECT_EQ(broadcast_shapes({{6, 7}, {5, 6, 1}, {7}, {}}), (Shape{5, 6, 7}));
  EXPECT_EQ(broadcast_shapes({}), Shape{});
  EXPECT_ERROR(broadcast_shapes({{2}, {3}}), "broadcast_shapes", "[2]", "[3]");
  EXPECT_ERROR(broadcast_shapes({{-1}}), "broadcast_shapes", "negative");
  EXPECT_ERROR(broadcast_arrays({ones({2}), ones({3})}), "broadcast_arrays", "[2]", "[3]");
}

TEST_P(Manipulation, RejectsAxesThatDoNotFit) {
  const Tensor x = two_by_three();
  EXPECT_ERROR(moveaxis(x, {0, 1}, 0), "moveaxis", "[0, 1]", "[0]");
  EXPECT_ERROR(moveaxis(x, {0, 1}, {1, -1}), "moveaxis", "twice");
  EXPECT_ERROR(swapaxes(x, 0, 2), "swapaxes", "axis 2");
  EXPECT_ERROR(flatten(x, 1, 0), "flatten", "axis 1 comes after axis 0");
  EXPECT_ERROR(flip(x, -3), "flip", "axis -3");
  EXPECT_ERROR(unstack(1), "unstack", "axis 0");
  EXPECT_ERROR(roll(x, {1, 2}), "roll", "[1, 2]");
  EXPECT_ERROR(roll(x, {1, 2}, 0), "roll", "[1, 2]", "[0]");
}

TEST_P(Manipulation, SplitsOnlyIntoEqualPartsThatMemoryCanList) {
  EXPECT_ERROR(split(two_by_three(), 2, 1), "split", "[2, 3]", "2 equal parts");
  EXPECT_ERROR(split(two_by_three(), 0), "split", "0 equal parts");
  EXPECT_ERROR(split(zeros({0}), INT64_MAX), "split", "parts are more");
  EXPECT_ERROR(unstack(zeros({std::int64_t{1} << 40})), "unstack", "1099511627776 parts");
}

TEST_P(Manipulation, TakesAnyShiftOrCut) {
  // -2^63 and 2^63 - 1 are both 1 modulo 3.
  EXPECT_HOLDS(roll(arange(3), {INT64_MIN, INT64_MAX}, {0, 0}), {1, 2, 0});
  EXPECT_HOLDS(split(arange(3), {INT64_MIN, INT64_MAX})[1], {0, 1, 2});
}

TEST_P(Manipulation, TilesEveryAxisOfAHighRank) {
  const Tensor tiled = tile(arange(2), std::vector(17, 2));
  EXPECT_EQ(tiled.size(), 1 << 18);
  EXPECT_HOLDS(flatten(tiled)(slice(-4, {})), {0, 1, 0, 1});
}

TEST_P(Manipulation, RejectsImpossibleRepetitions) {
  const Tensor x = two_by_three();
  EXPECT_ERROR(tile(x, -1), "tile", "negative");
  EXPECT_ERROR(tile(x, std::int64_t{1} << 55), "tile", "elements");
  EXPECT_ERROR(repeat(x, -1), "repeat", "-1");
  EXPECT_ERROR(repeat(x, 1.5), "repeat", "integers");
  EXPECT_ERROR(repeat(x, INT64_MAX), "repeat", "too many elements");
  EXPECT_ERROR(repeat(x, full({2}, INT64_MAX), 0), "repeat", "add up");
  EXPECT_ERROR(repeat(x, asarray({1, 2}), 1), "repeat", "[2]", "extent 3");
}

}  // namespace
}  // namespace jiffy::test
