// Conversions of the half types, against a search of each type's list of values.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "graph/print.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

/// The values that are not negative, in the order of their bits. The last stands for infinity.
std::vector<long double> half_values(DType half) {
  const int steps = half == float16 ? 1024 : 128;
  const int lowest = half == float16 ? -24 : -133;
  std::vector<long double> values;
  for (int bits = 0; bits <= 32768 - steps; ++bits) {
    const int binade = std::max(bits / steps - 1, 0);
    values.push_back(std::ldexp(static_cast<long double>(bits - binade * steps), lowest + binade));
  }
  return values;
}

std::uint16_t nearest_half(const std::vector<long double>& values, long double x) {
  const long double size = std::min(std::abs(x), values.back());
  auto at = std::ranges::lower_bound(values, size);
  if (*at != size) {
    const long double middle = (at[-1] + at[0]) / 2;
    if (size < middle || (size == middle && (at - values.begin()) % 2 == 1)) --at;
  }
  return static_cast<std::uint16_t>((at - values.begin()) + (std::signbit(x) ? 32768 : 0));
}

template <class T>
void expect_nearest(DType half, const std::vector<T>& inputs) {
  const std::vector<long double> values = half_values(half);
  std::vector<std::uint16_t> found(inputs.size());
  std::memcpy(found.data(), astype(asarray(inputs), half).to_bytes().data(), 2 * found.size());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    ASSERT_EQ(found[at], nearest_half(values, static_cast<long double>(inputs[at])))
        << dtype_of<T> << ' ' << +inputs[at] << " to " << half;
  }
}

/// Each half, each tie between two and that tie's neighbours in `T`, with signs by turns.
template <class T>
std::vector<T> around_ties(DType half) {
  using Limits = std::numeric_limits<T>;
  const std::vector<long double> values = half_values(half);
  std::vector<T> inputs{Limits::max(), Limits::lowest(), Limits::min(), Limits::infinity()};
  for (std::size_t at = 0; at + 1 < values.size() && values[at + 1] <= Limits::max(); ++at) {
    const T sign = static_cast<T>(Limits::is_signed && at % 3 == 0 ? -1 : 1);
    const auto tie = static_cast<T>((values[at] + values[at + 1]) / 2 * sign);
    if constexpr (Limits::is_integer) {
      if (tie == 0) continue;
      inputs.insert(inputs.end(), {tie, static_cast<T>(tie - 1), static_cast<T>(tie + 1)});
    } else {
      inputs.insert(inputs.end(), {static_cast<T>(values[at] * sign), tie,
                                   std::nextafter(tie, T{0}), std::nextafter(tie, 2 * tie)});
    }
  }
  return inputs;
}

BACKEND_SUITE(Halves);

TEST_P(Halves, EveryValueWidensExactly) {
  std::vector<std::uint16_t> every(65536);
  for (std::size_t at = 0; at < every.size(); ++at) every[at] = static_cast<std::uint16_t>(at);
  for (const DType half : {float16, bfloat16}) {
    std::vector<long double> values = half_values(half);
    values.back() = std::numeric_limits<long double>::infinity();
    const Tensor x = from_bytes(std::as_bytes(std::span(every)), {65536}, half);
    const std::vector<float> computed = astype(x, float32).to_vector<float>();
    const std::vector<float> read = x.to_vector<float>();
    for (std::size_t bits = 0; bits < every.size(); ++bits) {
      const std::size_t size = bits % 32768;
      const double expected = size < values.size() ? static_cast<double>(values[size]) : kNan;
      for (const float found : {computed[bits], read[bits]}) {
        ASSERT_TRUE(within(std::abs(found), expected, 0)) << half << " with bits " << bits;
        ASSERT_EQ(std::signbit(found), bits >= 32768);
      }
    }
  }
}

TEST_P(Halves, EveryTieAndItsNeighboursRoundOnce) {
  for (const DType half : {float16, bfloat16}) {
    expect_nearest(half, around_ties<float>(half));
    expect_nearest(half, around_ties<double>(half));
    expect_nearest(half, around_ties<std::int16_t>(half));
    expect_nearest(half, around_ties<std::int32_t>(half));
    expect_nearest(half, around_ties<std::uint32_t>(half));
    expect_nearest(half, around_ties<std::int64_t>(half));
    expect_nearest(half, around_ties<std::uint64_t>(half));
  }
}

TEST_P(Halves, ANanStaysOneWhateverItsPayload) {
  const std::vector<std::uint32_t> nans{0x7f800001, 0x7fffffff, 0xffffffff, 0xffc00000};
  const Tensor x = from_bytes(std::as_bytes(std::span(nans)), {4}, float32);
  for (const DType half : {float16, bfloat16}) {
    EXPECT_HOLDS(astype(x, half), {kNan, kNan, kNan, kNan});
    EXPECT_HOLDS(astype(asarray<double>({kNan, -kInf}), half), {kNan, -kInf});
  }
}

TEST_P(Halves, ConvertToEachOtherAndToIntegers) {
  const Tensor x = astype(asarray<float>({257, -2.75F, 65504, NAN, -0.0F}), float16);
  EXPECT_HOLDS(astype(x, bfloat16), {256, -2.75, 65536, kNan, 0});
  EXPECT_HOLDS(astype(astype(x, bfloat16), float16), {256, -2.75, kInf, kNan, 0});
  EXPECT_HOLDS(astype(x, int16), {257, -2, 32767, 0, 0});
  EXPECT_HOLDS(astype(x, bool_), {1, 1, 1, 1, 0});
  EXPECT_EQ(x.to_vector<int>(), (std::vector{257, -2, 65504, 0, 0}));
}

TEST_P(Halves, EachOperationRoundsButSumsAccumulateInFloat32) {
  EXPECT_HOLDS(ones({1}, bfloat16) * 256 + 1 + 1, {256});
  EXPECT_HOLDS(sum(ones({1024}, bfloat16)), {1024});
}

TEST(HalfConstants, PrintAsNumbers) {
  EXPECT_EQ(graph::to_text(0x3e00, float16), "1.5");
  EXPECT_EQ(graph::to_text(0xc020, bfloat16), "-2.5");
}

}  // namespace
}  // namespace jiffy::test
