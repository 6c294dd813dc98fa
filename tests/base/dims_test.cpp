#include "base/dims.hpp"

#include <cstdint>
#include <optional>
#include <vector>

#include "support/expect.hpp"
#include "support/random.hpp"

namespace jiffy::test {
namespace {

std::vector<std::int64_t> offsets_of(Dims shape, Dims strides) {
  std::vector<std::int64_t> offsets;
  for (std::int64_t position = 0; position < element_count(shape); ++position) {
    std::int64_t offset = 0;
    std::int64_t rest = position;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      offset += rest % shape[axis] * strides[axis];
    }
    offsets.push_back(offset);
  }
  return offsets;
}

TEST(Shape, TakesAnyBraceListOfIntegers) {
  EXPECT_EQ(to_string(Shape{}), "[]");
  EXPECT_EQ(to_string(Shape{0}), "[0]");
  EXPECT_EQ(to_string(Shape{std::size_t{2}, 3, std::int8_t{4}}), "[2, 3, 4]");
  EXPECT_EQ(to_string(Axes(std::vector{0, -1})), "[0, -1]");
}

TEST(Shape, BroadcastsAsInNumPy) {
  EXPECT_EQ(broadcast_shapes("add", {8, 1, 6, 1}, {7, 1, 5}), (Shape{8, 7, 6, 5}));
  EXPECT_EQ(broadcast_shapes("add", {1}, {2, 0}), (Shape{2, 0}));
  EXPECT_ERROR(broadcast_shapes("add", {2}, {0}), "add", "[2]", "[0]");
  EXPECT_ERROR(broadcast_shapes("add", {1 << 30, 1}, {1 << 30}), "add", "elements");
}

TEST(Shape, CannotHideAnOverflowBehindAZero) {
  EXPECT_ERROR(check_shape("zeros", {0, INT64_MAX, 2}), "zeros", "elements");
}

TEST(Axes, CountFromEitherEndAndMayNotRepeat) {
  EXPECT_EQ(normalize_axes("sum", {0, -1}, 3), 0b101);
  EXPECT_ERROR(normalize_axes("sum", {2, -1}, 3), "sum", "twice");
  EXPECT_ERROR(normalize_axes("sum", INT64_MIN, 3), "sum", "out of range");
  EXPECT_ERROR(normalize_axes("sum", SIZE_MAX, 3), "sum", "out of range");
  EXPECT_ERROR(normalize_axes("sum", 0, 0), "sum", "out of range");
}

TEST(Strides, ReshapeWithoutACopyExactlyWhenTheOffsetsAllow) {
  const std::vector<Shape> shapes = {{12},      {3, 4},    {4, 3},      {2, 6},
                                     {6, 1, 2}, {2, 2, 3}, {1, 3, 2, 2}};
  Random random(0);
  for (int trial = 0; trial < 3000; ++trial) {
    const Shape from = random.of(shapes);
    const Shape to = random.of(shapes);
    Strides strides = row_major(from);
    for (std::int64_t& stride : strides) stride *= random.of({1, 1, 1, 2, -1, 0});
    const std::vector<std::int64_t> offsets = offsets_of(from, strides);
    // The only strides that could work are the offsets one step along each axis.
    Strides candidate = row_major(to);
    for (std::int64_t& stride : candidate) stride = offsets[static_cast<std::size_t>(stride)];
    const auto expected =
        offsets_of(to, candidate) == offsets ? std::optional(candidate) : std::nullopt;
    ASSERT_EQ(reshaped_strides(from, strides, to), expected) << "trial " << trial;
  }
}

TEST(Strides, CopyToRowMajorFollowsThem) {
  const std::vector<std::int32_t> source = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  for (const Strides& strides :
       std::vector<Strides>{{3, 1}, {1, 2}, {4, 1}, {-3, 1}, {0, -2}, {0, 0}}) {
    std::vector<std::int32_t> copy(6);
    copy_to_row_major(reinterpret_cast<std::byte*>(copy.data()),
                      reinterpret_cast<const std::byte*>(&source[6]), Shape{2, 3}, strides, int32);
    const std::vector<std::int64_t> offsets = offsets_of(Shape{2, 3}, strides);
    for (std::size_t at = 0; at < copy.size(); ++at) EXPECT_EQ(copy[at], 6 + offsets[at]);
  }
}

}  // namespace
}  // namespace jiffy::test
