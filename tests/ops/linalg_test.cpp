#include <cstdint>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Matmul);

TEST_P(Matmul, MultipliesMatricesAndVectors) {
  const Tensor a = asarray<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor v = asarray<float>({1, 0, -1});
  EXPECT_HOLDS(matmul(a, transpose(a)), {14, 32, 32, 77});
  EXPECT_HOLDS(matmul(a, v), {-2, -2});
  EXPECT_HOLDS(matmul(asarray<float>({1, 10}), a), {41, 52, 63});
  EXPECT_EQ(type_text(matmul(v, v)), "float32[]");
  EXPECT_HOLDS(matmul(v, v), {2});
}

TEST_P(Matmul, BroadcastsBatchAxes) {
  const Tensor product = matmul(reshape(arange(4), {2, 1, 1, 2}), reshape(arange(6), {3, 2, 1}));
  EXPECT_EQ(type_text(product), "int64[2, 3, 1, 1]");
  EXPECT_HOLDS(product, {1, 3, 5, 3, 13, 23});
}

TEST_P(Matmul, OverAnEmptyInnerAxisGivesZeros) {
  EXPECT_HOLDS(matmul(ones({2, 0}), ones({0, 3})), {0, 0, 0, 0, 0, 0});
  EXPECT_EQ(type_text(matmul(ones({0, 2}), ones({2, 3}))), "float32[0, 3]");
}

TEST_P(Matmul, KeepsNanAndInfinityInTheirOwnRows) {
  const Tensor a = astype(asarray<double>({kInf, 1, 2, 3}, {2, 2}), float32);
  EXPECT_HOLDS(matmul(a, asarray<float>({0, 1, 1, 1}, {2, 2})), {kNan, kInf, 3, 5});
  EXPECT_HOLDS(jit([](const Tensor& x) { return matmul(x, zeros({2})); })(a), {kNan, 0});
}

TEST_P(Matmul, RejectsOperandsThatDoNotFit) {
  EXPECT_ERROR(matmul(ones({32, 10}), ones({12, 4})), "matmul", "[32, 10]", "[12, 4]", "transpose");
  EXPECT_ERROR(matmul(ones({2, 1, 1}), ones({3, 1, 1})), "matmul", "[2]", "[3]");
  EXPECT_ERROR(matmul(ones({2}), 2), "matmul", "scalar");
  EXPECT_ERROR(matmul(ones({2}, bool_), ones({2}, bool_)), "matmul", "bool");
}

TEST(Products, RejectOperandsThatDoNotFit) {
  const Tensor a = ones({2, 3});
  EXPECT_ERROR(tensordot(a, a, 3), "tensordot", "[2, 3]", "3 axes");
  EXPECT_ERROR(tensordot(a, a, 1), "tensordot", "axis 1 of shape [2, 3]", "axis 0");
  EXPECT_ERROR(tensordot(a, a, {0, 1}, 0), "tensordot", "[0, 1]", "[0]");
  EXPECT_ERROR(tensordot(a, ones({1}), 1), "tensordot", "one extent");
  EXPECT_ERROR(vecdot(a, ones({1})), "vecdot", "[2, 3]", "[1]");
  EXPECT_ERROR(vecdot(a, ones({4, 3})), "vecdot", "[2]", "[4]");
  EXPECT_ERROR(dot(a, a), "dot", "[2, 3]");
  EXPECT_ERROR(outer(a > 0, a > 0), "outer", "bool");
  const Tensor deep = ones(std::vector(32, 1));
  EXPECT_ERROR(tensordot(deep, deep, 0), "tensordot", "32 axes");
}

TEST(Diagonal, IsEmptyBeyondTheCorners) {
  EXPECT_EQ(type_text(diagonal(ones({2, 3}), INT64_MIN, 1, 0)), "float32[0]");
  EXPECT_HOLDS(trace(ones({2, 3}), INT64_MAX), {0});
}

TEST(Diagonal, RejectsWhatIsNoMatrix) {
  EXPECT_ERROR(diagonal(ones({2})), "diagonal", "[2]");
  EXPECT_ERROR(trace(ones({2, 2}), 0, 1, -1), "trace", "twice");
  EXPECT_ERROR(diag(ones({2, 2, 2})), "diag", "[2, 2, 2]");
  EXPECT_ERROR(diag(ones({2}), INT64_MIN), "diag", "-9223372036854775808");
}

}  // namespace
}  // namespace jiffy::test
