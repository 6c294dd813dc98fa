// The expanded math functions, against the C library in a wider type.

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "jiffy/jiffy.hpp"

namespace jiffy::test {
namespace {

struct MathCase {
  const char* name;
  Tensor (*function)(const Tensor&);
  long double (*exact)(long double);
  double most_ulps;
};

/// Any bit pattern; the range that networks use; and the neighbours of each boundary.
template <class T, class Word>
std::vector<T> samples() {
  using Limits = std::numeric_limits<T>;
  std::mt19937_64 engine(1);
  std::vector<T> values;
  for (int count = 0; count < 10000; ++count) {
    values.push_back(std::bit_cast<T>(static_cast<Word>(engine())));
    const auto fraction = static_cast<T>(static_cast<std::int64_t>(engine()));
    values.push_back(std::ldexp(fraction, static_cast<int>(engine() % 16) - 68));
  }
  for (const T edge : {T{0}, T{1}, Limits::min(), Limits::max(), std::log(Limits::max()),
                       -std::log(Limits::min()), Limits::infinity()}) {
    T up = edge;
    T down = edge;
    for (int count = 0; count < 20; ++count) {
      values.insert(values.end(), {up, down, -up, -down});
      up = std::nextafter(up, Limits::infinity());
      down = std::nextafter(down, T{0});
    }
  }
  std::erase_if(values, [](T value) { return std::fpclassify(value) == FP_SUBNORMAL; });
  return values;
}

template <class T>
void expect_accurate(const MathCase& test, const std::vector<T>& inputs) {
  const std::vector<T> results = test.function(asarray(inputs)).template to_vector<T>();
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const long double exact = test.exact(inputs[at]);
    const auto rounded = static_cast<T>(exact);
    if (std::isnormal(rounded)) {
      const long double ulp =
          std::ldexp(1.0L, std::ilogb(rounded) + 1 - std::numeric_limits<T>::digits);
      ASSERT_LE(std::abs(results[at] - exact) / ulp, test.most_ulps) << inputs[at];
    } else if (std::isnan(rounded)) {
      ASSERT_TRUE(std::isnan(results[at])) << inputs[at];
    } else if (std::fpclassify(rounded) != FP_SUBNORMAL) {
      ASSERT_EQ(results[at], rounded) << inputs[at];
      ASSERT_EQ(std::signbit(results[at]), std::signbit(rounded)) << inputs[at];
    }
  }
}

class Math : public testing::TestWithParam<MathCase> {};

TEST_P(Math, IsWithinItsBoundInFloat32) {
  expect_accurate(GetParam(), samples<float, std::uint32_t>());
}
TEST_P(Math, IsWithinItsBoundInFloat64) {
  expect_accurate(GetParam(), samples<double, std::uint64_t>());
}

INSTANTIATE_TEST_SUITE_P(
    , Math,
    testing::Values(MathCase{"exp", exp, expl, 1.5}, MathCase{"expm1", expm1, expm1l, 2.5},
                    MathCase{"log", log, logl, 1}, MathCase{"log1p", log1p, log1pl, 1},
                    MathCase{"tanh", tanh, tanhl, 3}, MathCase{"erf", erf, erfl, 1.5}),
    [](const auto& instance) { return instance.param.name; });

}  // namespace
}  // namespace jiffy::test
