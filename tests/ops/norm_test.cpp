#include <cmath>
#include <utility>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Norm);

TEST_P(Norm, NeitherOverflowsNorUnderflows) {
  for (const auto& [dtype, scale] : {std::pair(float32, 1e30), std::pair(float32, 1e-30),
                                     std::pair(float64, 1e300), std::pair(float64, 1e-300)}) {
    const Tensor x = astype(asarray({3, -4}), dtype) * scale;
    EXPECT_HOLDS(norm(x), {5 * scale}, 1e-6);
    EXPECT_HOLDS(norm(x, 30), {std::pow(std::pow(3, 30) + std::pow(4, 30), 1. / 30) * scale}, 1e-6);
    EXPECT_HOLDS(norm(x, -2), {2.4 * scale}, 1e-6);
    EXPECT_HOLDS(grad([](const Tensor& v) { return norm(v); })(x), {0.6, -0.8}, 1e-6);
  }
  EXPECT_HOLDS(norm(astype(asarray({3000, 4000}), float16)), {5000});
  EXPECT_HOLDS(norm(full({1}, -128, int8), 1), {128});
}

TEST_P(Norm, EveryDerivativeIsZeroAtZero) {
  for (const DType dtype : {float32, float64}) {
    for (const double ord : {0.0, 0.5, 1.0, 1.5, 2.0, 3.0, -1.0, kInf, -kInf}) {
      const auto first = grad([&](const Tensor& x) { return norm(x, ord); });
      const auto second = grad([&](const Tensor& x) { return sum(first(x)); });
      const auto third = grad([&](const Tensor& x) { return sum(second(x)); });
      const Tensor zero = zeros({2}, dtype);
      EXPECT_HOLDS(concat({first(zero), second(zero), third(zero)}), {0, 0, 0, 0, 0, 0}) << ord;
    }
  }
}

TEST_P(Norm, AZeroElementGetsNoGradient) {
  const Tensor x = asarray<float>({0, -2});
  EXPECT_HOLDS(grad([](const Tensor& v) { return norm(v, 0.5); })(x), {0, -1});
  EXPECT_HOLDS(grad([](const Tensor& v) { return norm(v, -1); })(x), {0, 0});
}

TEST_P(Norm, OfSpecialValuesIsNumPys) {
  const Tensor x = asarray<double>({kInf, 1, kNan, 1, 0, 1, kInf, -kInf}, {4, 2});
  EXPECT_HOLDS(norm(x, 0, 1), {2, 2, 1, 2});
  EXPECT_HOLDS(norm(x, 2, 1), {kInf, kNan, 1, kInf});
  EXPECT_HOLDS(norm(x, 3, 1), {kInf, kNan, 1, kInf});
  EXPECT_HOLDS(norm(x, -1, 1), {1, kNan, 0, kInf});
}

TEST_P(Norm, OfNothingIsZeroForAPositiveOrder) {
  for (const double ord : {0.0, 1.0, 2.0, 3.0, kInf}) {
    EXPECT_HOLDS(norm(zeros({0}, float64), ord), {0}) << ord;
  }
  EXPECT_HOLDS(norm(zeros({0}), -1), {kInf});
  EXPECT_ERROR(norm(zeros({0}), -kInf), "norm", "no elements");
}

TEST_P(Norm, RejectsOrdersThatItLacks) {
  EXPECT_ERROR(norm(ones({2, 2}), 2), "norm", "not 2", "Frobenius");
  EXPECT_ERROR(norm(ones({2, 2, 2}), 1), "norm", "[2, 2, 2]", "vector_norm");
  EXPECT_ERROR(norm(ones({2}), kNan), "norm", "nan");
  EXPECT_ERROR(vector_norm(ones({2}), 1), "vector_norm", "axis 1");
}

}  // namespace
}  // namespace jiffy::test
