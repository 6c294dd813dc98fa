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

}  // namespace
}  // namespace jiffy::test
