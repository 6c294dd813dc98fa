// Shapes and slices at their limits.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "pitfalls/each_way.hpp"

namespace jiffy::test {
namespace {

PITFALL_SUITE(EmptyTensors);

TEST_P(EmptyTensors, MultiplyToZeros) {
  const auto plus_product =
      staged([](const Tensor& a, const Tensor& b) { return matmul(a, b) + 1; });
  for (const DType dtype : {float32, bfloat16, int32}) {
    const Tensor product = staged(matmul)(ones({2, 0}, dtype), ones({0, 3}, dtype));
    EXPECT_EQ(product.shape(), Shape(2, 3));
    EXPECT_HOLDS(product, std::vector(6, 0.0));
    EXPECT_HOLDS(plus_product(ones({2, 0}, dtype), ones({0, 3}, dtype)), std::vector(6, 1.0));
    EXPECT_EQ(plus_product(ones({0, 2}, dtype), ones({2, 3}, dtype)).shape(), Shape(0, 3));
  }
}

TEST_P(EmptyTensors, ReduceToTheIdentityOrAnError) {
  const auto reduced = staged([](const Tensor& x) {
    return stack({sum(x, 0), mean(x, 0), var(x, 0), prod(x, 0), vector_norm(x, 0),
                  nn::logsumexp(x, 0), all(x, 0), any(x, 0)});
  });
  EXPECT_HOLDS(reduced(ones({0})), {0, kNan, kNan, 1, 0, -kInf, 1, 0});
  EXPECT_HOLDS(reduced(ones({0, 2}))(ellipsis, 1), {0, kNan, kNan, 1, 0, -kInf, 1, 0});
  EXPECT_EQ(reduced(ones({2, 0})).shape(), Shape(8, 0));
  EXPECT_ERROR(staged([](const Tensor& x) { return max(x); })(ones({0})), "max", "[0]");
  EXPECT_ERROR(staged([](const Tensor& x) { return min(x, 1); })(ones({2, 0})), "min", "[2, 0]");
  EXPECT_ERROR(staged([](const Tensor& x) { return argmax(x); })(ones({0})), "argmax", "[0]");
}

TEST_P(EmptyTensors, PassThroughOtherFunctionsAndHaveGradients) {
  const auto passed = staged([](const Tensor& x) {
    return concat({sort(x), cumulative_sum(x), flip(x), roll(x, 1), nn::softmax(x), pad(x, 1)});
  });
  EXPECT_HOLDS(passed(ones({0})), {0, 0});
  const auto loss = [](const Tensor& w, const Tensor& x) { return sum(tanh(matmul(x, w))); };
  EXPECT_HOLDS(staged(grad(loss))(ones({2}), ones({0, 2})), {0, 0});
  EXPECT_EQ(staged(grad(loss))(ones({0}), ones({2, 0})).shape(), Shape(0));
}

PITFALL_SUITE(Slices);

TEST_P(Slices, WithANegativeStepFollowPython) {
  const auto sliced = [](const Slice& range) {
    return staged([&](const Tensor& x) { return (x + 1)(range)-1; })(arange(6));
  };
  EXPECT_HOLDS(sliced(slice(4, 0, -3)), {4, 1});
  EXPECT_HOLDS(sliced(slice(9, {}, -4)), {5, 1});
  EXPECT_HOLDS(sliced(slice(2, -1, -1)), {});
  EXPECT_HOLDS(sliced(slice(1, -9, -1)), {1, 0});
  EXPECT_HOLDS(sliced(slice(-9, {}, -1)), {});
}

/// The positions of `range(6)[start:stop:step]`, for a negative step, by Python's definition.
std::vector<double> positions_backwards(const Slice& range) {
  const auto bounded = [](std::int64_t end) {
    return std::clamp<std::int64_t>(end < 0 ? end + 6 : end, -1, 5);
  };
  const std::int64_t stop = range.stop ? bounded(*range.stop) : -1;
  std::vector<double> positions;
  for (std::int64_t at = bounded(range.start.value_or(5)); at > stop; at += range.step) {
    positions.push_back(static_cast<double>(at));
  }
  return positions;
}

TEST_P(Slices, WithANegativeStepTakeEndsOnEitherSideOfEachLimit) {
  const std::vector<std::optional<std::int64_t>> ends = {{}, -7, -6, -1, 0, 3, 5, 6};
  for (const std::int64_t step : {-1, -4}) {
    for (const std::optional<std::int64_t> start : ends) {
      std::vector<double> expected;
      for (const std::optional<std::int64_t> stop : ends) {
        for (const double at : positions_backwards({start, stop, step})) expected.push_back(at);
      }
      const auto to_each_stop = staged([&](const Tensor& x) {
        std::vector<Tensor> parts;
        parts.reserve(ends.size());
        for (const std::optional<std::int64_t> stop : ends) {
          parts.push_back(abs(x)(slice(start, stop, step)));
        }
        return concat(parts);
      });
      EXPECT_HOLDS(to_each_stop(arange(6)), expected);
    }
  }
}

PITFALL_SUITE(OverlappingAssignment);

std::vector<double> one_to(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

TEST_P(OverlappingAssignment, ReadsTheOldValues) {
  const auto assigned = [](const Slice& to, const Slice& from, std::size_t length) {
    Tensor x = stored(one_to(length));
    return staged([&](Tensor& state) {
      state.at(to) = state(from);
      return state;
    })(x);
  };
  EXPECT_HOLDS(assigned(slice(1, {}), slice({}, -1), 4), {1, 1, 2, 3});
  // The longer is large enough to be updated in place outside `jit` too.
  for (const std::size_t length : {67U, 5000U}) {
    std::vector<double> expected = one_to(length);
    for (std::size_t at = 1; at < length; ++at) expected[at] -= 1;
    EXPECT_HOLDS(assigned(slice(1, {}), slice({}, -1), length), expected);
    expected = one_to(length);
    for (std::size_t at = 0; at + 1 < length; ++at) expected[at] += 1;
    EXPECT_HOLDS(assigned(slice({}, -1), slice(1, {}), length), expected);
    expected = one_to(length);
    std::ranges::reverse(expected);
    EXPECT_HOLDS(assigned(slice(), slice({}, {}, -1), length), expected);
  }
}

TEST_P(OverlappingAssignment, ThroughIndicesOrATransposeReadsTheOldValues) {
  const auto rotated = staged([](Tensor& x) {
    x.at(asarray({1, 2, 3, 0})) = x;
    return x;
  });
  Tensor vector = stored({1, 2, 3, 4});
  EXPECT_HOLDS(rotated(vector), {4, 1, 2, 3});

  constexpr int kSide = 70;
  Tensor matrix = reshape(stored(one_to(std::size_t{kSide} * kSide)), {kSide, kSide});
  staged([](Tensor& x) { return x -= transpose(x); })(matrix);
  std::vector<double> expected;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) expected.push_back((row - column) * (kSide - 1));
  }
  EXPECT_HOLDS(matrix, expected);
}

}  // namespace
}  // namespace jiffy::test
