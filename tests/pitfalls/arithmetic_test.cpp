// Algebra that is true of real numbers and false of a machine's, and sums that lose digits.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "pitfalls/each_way.hpp"

namespace jiffy::test {
namespace {

PITFALL_SUITE(Algebra);

// NOLINTBEGIN(misc-redundant-expression): that these are not redundant is the point.
TEST_P(Algebra, KeepsNanAndInfinity) {
  const auto cancelled = staged([](const Tensor& x) {
    return stack({x * 0, zeros_like(x) * x, x - x, x + -x, x / x, 0 / x, (x + 1) - x});
  });
  const auto compared = staged([](const Tensor& x) { return stack({x == x, x <= x, !(x > x)}); });
  for (const DType dtype : kFloats) {
    SCOPED_TRACE(dtype);
    const Tensor x = stored({kInf, kNan, 2}, dtype);
    const Tensor rows = cancelled(x);
    for (int row = 0; row < 4; ++row) EXPECT_HOLDS(rows(row), {kNan, kNan, 0}) << row;
    EXPECT_HOLDS(rows(slice(4, {})), {kNan, kNan, 1, 0, kNan, 0, kNan, kNan, 1});
    EXPECT_HOLDS(compared(x), {1, 0, 1, 1, 0, 1, 1, 1, 1});
  }
}

TEST_P(Algebra, KeepsNanInAProductWithAMatrixOfZeros) {
  const auto product = staged([](const Tensor& x) { return matmul(zeros({2, 2}), x); });
  EXPECT_HOLDS(product(stored({kInf, 1})), {kNan, kNan});
}

TEST_P(Algebra, KeepsTheSignOfZero) {
  const auto reciprocals = staged([](const Tensor& x) {
    return 1 / stack({x + 0, 0 + x, 0 - x, x - 0, x + -0.0, x * 1, x * 0, -x, abs(x), -(x - x)});
  });
  for (const DType dtype : kFloats) {
    SCOPED_TRACE(dtype);
    EXPECT_HOLDS(reciprocals(stored({-0.0}, dtype)),
                 {kInf, kInf, kInf, -kInf, -kInf, -kInf, -kInf, kInf, kInf, -kInf});
    EXPECT_HOLDS(reciprocals(stored({0.0}, dtype)),
                 {kInf, kInf, kInf, kInf, kInf, kInf, kInf, -kInf, kInf, -kInf});
  }
}

TEST_P(Algebra, IsTheSameOnConstantsThatTheCompilerCanFold) {
  const auto folded = staged([] {
    const Tensor infinite = full({}, kInf);
    return stack({infinite * 0, infinite - infinite, 1 / (full({}, -0.0) + 0),
                  log(exp(full({}, 100.0))), log(exp(full({}, -200.0)))});
  });
  EXPECT_HOLDS(folded(), {kNan, kNan, kInf, kInf, -kInf});
}

TEST_P(Algebra, DoesNotCancelAFunctionWithItsInverse) {
  EXPECT_HOLDS(staged([](const Tensor& x) { return log(exp(x)); })(stored({100, -200})),
               {kInf, -kInf});
  EXPECT_HOLDS(staged([](const Tensor& x) { return log(exp(x)); })(stored({800, -800}, float64)),
               {kInf, -kInf});
  const auto there_and_back = staged([](const Tensor& x) {
    return stack({exp(log(-x)), square(sqrt(-x)), sqrt(square(x)), x * x / x, atanh(tanh(x)),
                  astype(astype(x, float16), float32), 1 + x - x});
  });
  EXPECT_HOLDS(there_and_back(stored({1e30})), {kNan, kNan, kInf, kInf, kInf, kInf, 0});
}
// NOLINTEND(misc-redundant-expression)

PITFALL_SUITE(Padding);

TEST_P(Padding, IsNotChangedByWorkBeforeItAndIsByWorkAfter) {
  EXPECT_HOLDS(staged([](const Tensor& x) { return pad(exp(x), 1); })(stored({0})), {0, 1, 0});
  const auto padded = staged([](const Tensor& x) {
    return stack({pad(1 / x, 1), pad(log(x), 1), pad(x + 2, 1), 1 / pad(x, 1), pad(x, 1) + 2});
  });
  EXPECT_HOLDS(padded(stored({1})), {0, 1, 0, 0, 0, 0, 0, 3, 0, kInf, 1, kInf, 2, 3, 2});
}

TEST_P(Padding, OfAConvolutionComesAfterTheWorkOnItsInput) {
  const auto convolved = staged(
      [](const Tensor& x) { return conv1d(exp(x)(newaxis), ones({1, 1, 3}), {}, {.padding = 1}); });
  EXPECT_HOLDS(convolved(stored({0, 0, 0})), {2, 3, 2});
}

TEST_P(Padding, NeverWinsAMaxPool) {
  const auto pooled = staged(
      [](const Tensor& x) { return max_pool1d(x(newaxis), 2, {.stride = 2, .padding = 1}); });
  const auto pooled_square = staged([](const Tensor& x) {
    return max_pool2d(reshape(x, {1, 2, 2}), 2, {.stride = 2, .padding = 1});
  });
  for (const DType dtype : {float32, float16, int8}) {
    EXPECT_HOLDS(pooled(stored({-3, -5}, dtype)), {-3, -5});
    EXPECT_HOLDS(pooled_square(stored({-1, -2, -3, -4}, dtype)), {-1, -2, -3, -4});
  }
  EXPECT_HOLDS(pooled(stored({-kInf, -kInf})), {-kInf, -kInf});
}

PITFALL_SUITE(VectorCode);

TEST_P(VectorCode, KeepsNanInEveryLaneAndInTheRaggedEnd) {
  const auto mapped = staged([](const Tensor& x) {
    return stack(
        {relu(x), maximum(x, 0), maximum(0, x), minimum(x, 2), minimum(2, x), clip(x, 0, 2)});
  });
  const auto extremes = staged([](const Tensor& x) { return stack({max(x), min(x)}); });
  const auto places = staged([](const Tensor& x) { return stack({argmax(x), argmin(x)}); });
  for (const DType dtype : {float32, float64, bfloat16}) {
    for (const std::size_t length : {3U, 67U}) {
      for (std::size_t at = 0; at < length; ++at) {
        SCOPED_TRACE(testing::Message() << dtype << ", at " << at << " of " << length);
        std::vector<double> values(length, 1);
        values[at] = kNan;
        const Tensor x = stored(values, dtype);
        const Tensor rows = mapped(x);
        for (int row = 0; row < 6; ++row) ASSERT_TRUE(holds(rows(row), values)) << row;
        ASSERT_TRUE(holds(extremes(x), {kNan, kNan}));
        ASSERT_TRUE(holds(places(x), std::vector(2, static_cast<double>(at))));
      }
    }
  }
}

TEST_P(VectorCode, KeepsNanWhenTheLanesRunAcrossTheReduction) {
  const auto column_maxima = staged([](const Tensor& x) { return max(reshape(x, {3, 67}), 0); });
  std::vector<double> expected(67, 1);
  std::vector<double> values(std::size_t{3} * 67, 1);
  expected[0] = expected[33] = expected[66] = kNan;
  values[0] = values[67 + 33] = values[2 * 67 + 66] = kNan;
  EXPECT_HOLDS(column_maxima(stored(values)), expected);
}

PITFALL_SUITE(Logits);

TEST_P(Logits, MayBeInfinite) {
  const auto total = staged([](const Tensor& x) { return nn::logsumexp(x); });
  const auto shares = staged([](const Tensor& x) { return nn::softmax(x); });
  const auto logs = staged([](const Tensor& x) { return nn::log_softmax(x); });
  const auto paired = staged([](const Tensor& x) { return logaddexp(x(0), x(1)); });
  for (const DType dtype : kFloats) {
    SCOPED_TRACE(dtype);
    for (const auto& function : {total, paired}) {
      EXPECT_HOLDS(function(stored({-kInf, -kInf}, dtype)), {-kInf});
      EXPECT_HOLDS(function(stored({kInf, kInf}, dtype)), {kInf});
      EXPECT_HOLDS(function(stored({-kInf, 3}, dtype)), {3});
    }
    EXPECT_HOLDS(shares(stored({-kInf, 0}, dtype)), {0, 1});
    EXPECT_HOLDS(shares(stored({4096, 4096}, dtype)), {0.5, 0.5});
    EXPECT_HOLDS(logs(stored({-kInf, 0}, dtype)), {-kInf, 0});
  }
  EXPECT_HOLDS(staged(grad(total))(stored({-kInf, 0})), {0, 1});
}

TEST_P(Logits, DoNotOverflowASigmoidCrossEntropy) {
  const auto losses = [](const Tensor& logits, const Tensor& labels) {
    return nn::binary_cross_entropy_with_logits(logits, labels, {.reduction = nn::Reduction::none});
  };
  const auto total = [&](const Tensor& x, const Tensor& labels) { return sum(losses(x, labels)); };
  for (const auto& [dtype, size] :
       {std::pair(float32, 200.0), {float32, 0x1p127}, {float64, 1e4}}) {
    const Tensor logits = stored({size, -size, 0}, dtype);
    const Tensor labels = stored({0, 1, 0}, dtype);
    EXPECT_HOLDS(staged(losses)(logits, labels), {size, size, std::numbers::ln2}, 1e-6);
    EXPECT_HOLDS(staged(grad(total))(logits, labels), {1, -1, 0.5}, 1e-6);
  }
}

TEST_P(Logits, DoNotOverflowASoftmaxCrossEntropy) {
  const auto loss = [](const Tensor& x) { return nn::cross_entropy(x(newaxis), asarray({1})); };
  EXPECT_HOLDS(staged(loss)(stored({200, -200})), {400});
  EXPECT_HOLDS(staged(grad(loss))(stored({200, -200})), {1, -1});
}

PITFALL_SUITE(Sums);

TEST_P(Sums, OfAHalfTypeAccumulateInFloat32) {
  const auto totals = staged([](const Tensor& x) {
    const auto total = [&](const Tensor& scale) { return sum(x * scale); };
    const auto picked = [&](const Tensor& one) { return sum(take(one, zeros(x.shape(), int32))); };
    return stack({sum(x), sum(reshape(x, {-1, 1}), 0)(0), matmul(x, x), cumulative_sum(x)(-1),
                  grad(total)(x(0)), grad(picked)(x(slice(0, 1)))(0)});
  });
  EXPECT_HOLDS(totals(stored(std::vector(1024, 1.0), bfloat16)), std::vector(6, 1024.0));
  EXPECT_HOLDS(totals(stored(std::vector(4096, 1.0), float16)), std::vector(6, 4096.0));
}

TEST_P(Sums, OfAHalfTypeDoNotOverflowOnTheWayToAMean) {
  const auto statistics = staged([](const Tensor& x) {
    return stack({mean(x), var(x), norm(x), avg_pool1d(x(newaxis), 100)(0, 0)});
  });
  EXPECT_HOLDS(statistics(stored(std::vector(100, 1000.0), float16)), {1000, 0, 10'000, 1000});
}

TEST_P(Sums, OfAMillionTermsDoNotDrift) {
  constexpr int kTerms = 1'000'000;
  const auto of_a_constant = staged([] { return sum(full({kTerms, 2}, 0.1), 0); });
  EXPECT_HOLDS(of_a_constant(), {100'000, 100'000}, 1e-5);
  const auto of_memory = staged([](const Tensor& x) {
    const Tensor tall = reshape(x, {kTerms, 2});
    return stack({sum(tall, 0), sum(reshape(x, {2, kTerms}), 1), matmul(ones({kTerms}), tall)});
  });
  EXPECT_HOLDS(of_memory(asarray(std::vector(2 * kTerms, 0.1F))), std::vector(6, 1e5), 1e-5);
}

PITFALL_SUITE(IntegerDivision);

/// The quotients, and then the remainders.
Tensor divided(const Tensor& a, const Tensor& b) { return concat({floor_divide(a, b), a % b}); }

TEST_P(IntegerDivision, FloorsAndNeverTraps) {
  const auto by_a_constant = staged(
      [](const Tensor& a) { return concat({divided(a, 4), divided(a, -1), divided(a, 0)}); });
  for (const DType dtype : {int8, int16, int32, int64}) {
    SCOPED_TRACE(dtype);
    const auto least = static_cast<double>(iinfo(dtype).min);
    EXPECT_HOLDS(staged(divided)(stored({-9, 9, least, 5}, dtype), stored({4, -4, -1, 0}, dtype)),
                 {-3, -3, least, 0, 3, -3, 0, 0});
    EXPECT_HOLDS(by_a_constant(stored({-9, least}, dtype)),
                 {-3, least / 4, 3, 0, 9, least, 0, 0, 0, 0, 0, 0});
  }
  for (const DType dtype : {uint8, uint16, uint32, uint64}) {
    EXPECT_HOLDS(staged(divided)(stored({201, 5}, dtype), stored({2, 0}, dtype)), {100, 0, 1, 0});
  }
}

TEST_P(IntegerDivision, OfConstantsDoesNotTrapTheCompiler) {
  const auto folded = staged([] {
    return concat({divided(full({1}, INT32_MIN, int32), -1), divided(full({1}, 5), 0),
                   divided(full({1}, INT64_MIN), -1)});
  });
  EXPECT_HOLDS(folded(), {INT32_MIN, 0, 0, 0, -0x1p63, 0});
}

}  // namespace
}  // namespace jiffy::test
