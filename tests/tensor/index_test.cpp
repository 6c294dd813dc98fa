#include <cstdint>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Indexing);

Tensor counting(const Shape& shape) { return reshape(arange(zeros(shape).size()), shape); }

TEST_P(Indexing, MixesPositionsSlicesEllipsisAndNewAxes) {
  const Tensor x = counting({2, 3, 4});
  EXPECT_HOLDS(x(1, -1, 2), {22});
  EXPECT_HOLDS(x(1, ellipsis, slice(0, 8, 2)), {12, 14, 16, 18, 20, 22});
  EXPECT_HOLDS(x(ellipsis, 0), {0, 4, 8, 12, 16, 20});
  EXPECT_EQ(type_text(x(newaxis, 0, ellipsis, newaxis)), "int64[1, 3, 4, 1]");
  EXPECT_HOLDS(x(slice({}, {}, -1))(0, slice(1, {}))(slice(), slice({}, {}, -3)), {19, 16, 23, 20});
}

TEST_P(Indexing, ExtremeBoundsAndStepsAreClamped) {
  const Tensor x = arange(3);
  EXPECT_HOLDS(x(slice(INT64_MIN, INT64_MAX)), {0, 1, 2});
  EXPECT_HOLDS(x(slice({}, {}, INT64_MAX)), {0});
  EXPECT_HOLDS(x(slice({}, {}, INT64_MIN)), {2});
  EXPECT_HOLDS(zeros({0})(slice({}, {}, -1)), {});
}

TEST_P(Indexing, TensorsPickPositionsAtRunTime) {
  const Tensor x = counting({2, 3, 4});
  const Tensor last = asarray<std::int8_t>({-1}, {});
  EXPECT_HOLDS(x(last, slice(), argmax(asarray({0, 5, 1}))), {13, 17, 21});
  EXPECT_HOLDS(x(newaxis, 0, last), {8, 9, 10, 11});
  const Tensor beyond = x(Tensor(2));
  EXPECT_ERROR(eval(beyond), "index 2", "extent 2");
}

TEST_P(Indexing, RejectsWhatCannotBeMeant) {
  const Tensor x = zeros({2, 3});
  EXPECT_ERROR(x(0, 3), "3 is out of range", "axis 1", "[2, 3]");
  EXPECT_ERROR(x(-3), "-3 is out of range");
  EXPECT_ERROR(x(SIZE_MAX), "out of range");
  EXPECT_ERROR(x(0, 0, 0), "too many", "[2, 3]");
  EXPECT_ERROR(x(ellipsis, ellipsis), "one ellipsis");
  EXPECT_ERROR(x(slice(0, 1, 0)), "step");
  EXPECT_ERROR(x(zeros({})), "integers", "float32");
  EXPECT_ERROR(zeros({0})(Tensor(0)), "empty");
}

TEST_P(Indexing, AssignmentBroadcastsItsValue) {
  Tensor x = zeros({2, 3});
  x.at(slice(), slice({}, {}, -2)) = asarray<float>({1, 2});
  x.at(1, 1) = 5;
  x.at(slice(0, 0)) = 9;
  EXPECT_HOLDS(x, {2, 0, 1, 2, 5, 1});
  x.at(ellipsis) = 4;
  EXPECT_HOLDS(x, {4, 4, 4, 4, 4, 4});
}

TEST_P(Indexing, AssignmentTakesRunTimePositions) {
  Tensor x = counting({2, 2, 2});
  x.at(Tensor(1), slice(), Tensor(-2)) = asarray({-1, -2});
  EXPECT_HOLDS(x, {0, 1, 2, 3, -1, 5, -2, 7});
}

TEST_P(Indexing, AssignmentKeepsTheShapeAndDtype) {
  Tensor x = zeros({2, 3}, int8);
  EXPECT_ERROR(x.at(0) = 0.5, "int8", "astype");
  EXPECT_ERROR(x.at(0) = 200, "200", "int8");
  EXPECT_ERROR(x.at(0) = ones({3}, int32), "int32", "int8");
  EXPECT_ERROR(x.at(0) = ones({2, 3}, int8), "[2, 3]", "[3]");
  EXPECT_HOLDS(x, {0, 0, 0, 0, 0, 0});
}

}  // namespace
}  // namespace jiffy::test
