#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Creation);

TEST_P(Creation, FullTakesItsDtypeFromTheValuesKind) {
  EXPECT_EQ(type_text(full({2}, 0.5)), "float32[2]");
  EXPECT_EQ(type_text(full({}, 3)), "int64[]");
  EXPECT_EQ(type_text(full({1, 0}, true)), "bool[1, 0]");
  EXPECT_HOLDS(full({2}, 0.1, float64), {0.1, 0.1});
  EXPECT_HOLDS(full({2, 2}, asarray({1, 2})), {1, 2, 1, 2});
  EXPECT_EQ(type_text(ones_like(zeros({3}, uint8))), "uint8[3]");
  EXPECT_ERROR(full({2}, 300, uint8), "full", "300");
  EXPECT_ERROR(full({-2}, 1), "full", "[-2]");
  EXPECT_ERROR(full({2}, ones({3})), "full", "[3]", "[2]");
}

TEST_P(Creation, ArangeStopsShortOfItsEnd) {
  EXPECT_EQ(type_text(arange(3)), "int64[3]");
  EXPECT_HOLDS(arange(2, 11, 3), {2, 5, 8});
  EXPECT_HOLDS(arange(3, -3, -2), {3, 1, -1});
  EXPECT_HOLDS(arange(3, 3), {});
  EXPECT_HOLDS(arange(-2), {});
  EXPECT_HOLDS(arange(INT64_MIN, INT64_MAX, INT64_MAX), {-0x1p63, -1, 0x1p63});
  EXPECT_EQ(arange(1.0).dtype(), float32);
  EXPECT_HOLDS(arange(0, 1, 0.3, float64), {0, 0.3, 0.6, 0.8999999999999999});
  EXPECT_ERROR(arange(0, 1, 0), "arange", "step");
  EXPECT_ERROR(arange(0, kInf), "arange", "inf");
  EXPECT_ERROR(arange(257, uint8), "arange", "256");
}

TEST_P(Creation, LinspaceHitsBothEnds) {
  EXPECT_HOLDS(linspace(1, -1, 5), {1, 0.5, 0, -0.5, -1});
  EXPECT_HOLDS(linspace(0, 1, 50, float64)(-1), {1});
  EXPECT_HOLDS(linspace(2, 3, 1), {2});
  EXPECT_HOLDS(linspace(2, 3, 0), {});
  EXPECT_ERROR(linspace(0, 1, -1), "linspace", "-1");
}

TEST_P(Creation, FromBytesTakesAnyAlignmentAndAnyTrueByte) {
  const std::array bytes{std::byte{0}, std::byte{2}, std::byte{1}};
  EXPECT_HOLDS(from_bytes(std::span(bytes).subspan(1), {}, uint16), {258});
  EXPECT_HOLDS(~from_bytes(bytes, {3}, bool_), {1, 0, 0});
  EXPECT_ERROR(from_bytes(bytes, {1}, float32), "from_bytes", "4 bytes", "3");
}

TEST_P(Creation, RejectsImpossibleShapes) {
  EXPECT_ERROR(asarray({1, 2, 3}, {2, 2}), "asarray", "[2, 2]", "3");
  EXPECT_ERROR(zeros({2, -1}), "zeros", "[2, -1]");
  EXPECT_ERROR(ones({INT64_MAX, INT64_MAX}), "ones", "elements");
  EXPECT_ERROR(zeros(std::vector(33, 1)), "zeros", "32 axes");
}

TEST_P(Creation, AsarrayGivesANumberADtypeOfItsOwn) {
  EXPECT_EQ(type_text(asarray(0.5) + ones({}, float16)), "float32[]");
  EXPECT_EQ(type_text(asarray(3)), "int64[]");
  EXPECT_HOLDS(asarray(0.1, float64), {0.1});
  EXPECT_ERROR(asarray(300, uint8), "asarray", "300");
  EXPECT_ERROR(full_like(ones({2}), -1, uint8), "full_like", "-1");
}

TEST_P(Creation, AsarrayUnpacksAVectorOfBools) {
  const std::vector flags{true, false, false, true};
  EXPECT_EQ(type_text(asarray(flags, {2, 2})), "bool[2, 2]");
  EXPECT_EQ(asarray(flags).to_vector<bool>(), flags);
  EXPECT_ERROR(asarray(flags, {3}), "asarray", "[3]", "4");
}

TEST_P(Creation, ConstantsTakeTheOtherOperandsDtype) {
  EXPECT_HOLDS(ones({}, float64) * pi, {3.141592653589793});
  EXPECT_HOLDS(ones({}, float16) * e, {2.71875});
  EXPECT_HOLDS(stack({inf, -inf, nan}), {kInf, -kInf, kNan});
}

TEST_P(Creation, AnyDiagonalMayBeAskedFor) {
  EXPECT_HOLDS(eye(2, {}, INT64_MIN), {0, 0, 0, 0});
  EXPECT_HOLDS(eye(2, {}, std::int64_t{1} << 32), {0, 0, 0, 0});
  EXPECT_HOLDS(tril(ones({1, 2}), INT64_MAX), {1, 1});
  EXPECT_HOLDS(triu(ones({1, 2}), INT64_MIN), {1, 1});
  EXPECT_ERROR(eye(2, -3), "eye", "[2, -3]");
  EXPECT_ERROR(tril(ones({3})), "tril", "[3]");
}

TEST_P(Creation, MeshgridTakesOnlyVectors) {
  EXPECT_TRUE(meshgrid({}).empty());
  EXPECT_ERROR(meshgrid({ones({2}), ones({2, 2})}), "meshgrid", "[2, 2]");
  EXPECT_ERROR(meshgrid(std::vector(33, ones({1}))), "meshgrid", "32 axes");
}

}  // namespace
}  // namespace jiffy::test
