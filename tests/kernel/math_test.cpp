// The expanded math functions, against the C library in a wider type.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "kernel/expand.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

struct MathCase {
  const char* name;
  Tensor (*function)(const Tensor&);
  long double (*exact)(long double);
  double most_ulps;
};

struct PairCase {
  const char* name;
  Tensor (*function)(const Tensor&, const Tensor&);
  long double (*exact)(long double, long double);
  double most_ulps;
};

/// Any bit pattern; the range that networks use; multiples of pi / 2; and the neighbours of each
/// boundary.
template <class T, class Word>
std::vector<T> samples() {
  using Limits = std::numeric_limits<T>;
  std::mt19937_64 engine(1);
  std::vector<T> values;
  for (int count = 0; count < 4000; ++count) {
    values.push_back(std::bit_cast<T>(static_cast<Word>(engine())));
    const auto fraction = static_cast<T>(static_cast<std::int64_t>(engine()));
    values.push_back(std::ldexp(fraction, static_cast<int>(engine() % 16) - 68));
    const auto quarters = static_cast<long double>(engine() >> (12 + engine() % 52));
    if (count % 4 == 0)
      values.push_back(static_cast<T>(quarters * std::numbers::pi_v<long double> / 2));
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
  if constexpr (std::same_as<T, float>) {
    std::erase_if(values, [](T value) { return std::fpclassify(value) == FP_SUBNORMAL; });
  } else {
    // Subnormals, and what `exp` and `erfc` make them of.
    for (int count = 0; count < 500; ++count) {
      const T tiny = std::bit_cast<T>(engine() >> (12 + engine() % 52));
      values.insert(values.end(), {tiny, -tiny, -708 - count / T{13}, 26.5 + count / T{600}});
    }
  }
  return values;
}

template <class T>
testing::AssertionResult is_accurate(T result, long double exact, double most_ulps) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  bool right = std::isnan(result);
  if (std::isnormal(rounded) && std::abs(exact) >= Limits::min()) {
    right = std::abs(result - exact) <=
            most_ulps * std::ldexp(1.0L, std::ilogb(rounded) + 1 - Limits::digits);
  } else if (std::same_as<T, double> && std::isfinite(rounded) && exact != 0) {
    right =
        std::abs(result - exact) <= static_cast<long double>(most_ulps) * Limits::denorm_min() &&
        std::signbit(result) == std::signbit(rounded);
  } else if (!std::isnan(rounded)) {
    right = (result == rounded || (result == 0 && std::isfinite(rounded))) &&
            std::signbit(result) == std::signbit(rounded);
  }
  return right ? testing::AssertionSuccess()
               : testing::AssertionFailure() << result << " is not " << exact;
}

template <class T>
void expect_accurate(const MathCase& test, const std::vector<T>& inputs) {
  const std::vector<T> results = test.function(asarray(inputs)).template to_vector<T>();
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    ASSERT_TRUE(is_accurate(results[at], test.exact(inputs[at]), test.most_ulps)) << inputs[at];
  }
}

/// On every pair of a few awkward numbers, and on the samples paired at random.
template <class T>
void expect_accurate(const PairCase& test, std::vector<T> x) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> y = x;
  std::shuffle(y.begin(), y.end(), std::mt19937_64(2));
  const std::vector<T> edges{0,
                             0.5,
                             1,
                             2,
                             3,
                             2.5,
                             0x1p23 + 1,
                             1e20,
                             Limits::min(),
                             std::same_as<T, double> ? 3 * Limits::denorm_min() : 7,
                             std::same_as<T, double> ? T{1060.5} : 9,
                             Limits::max(),
                             Limits::infinity(),
                             Limits::quiet_NaN()};
  for (const T a : edges) {
    for (const T b : edges) {
      x.insert(x.end(), {a, a, -a, -a});
      y.insert(y.end(), {b, -b, b, -b});
    }
  }
  const std::vector<T> results = test.function(asarray(x), asarray(y)).template to_vector<T>();
  for (std::size_t at = 0; at < x.size(); ++at) {
    ASSERT_TRUE(is_accurate(results[at], test.exact(x[at], y[at]), test.most_ulps))
        << x[at] << ", " << y[at];
  }
}

/// By bisection.
long double exact_erfinv(long double x) {
  const long double size = std::abs(x);
  if (!(size < 1)) return std::atanh(x);
  long double y = 0;
  for (long double step = 4 * size; step > size * 0x1p-62; step /= 2) {
    if (size < 0.5 ? std::erf(y + step) < size : std::erfc(y + step) > 1 - size) y += step;
  }
  return std::copysign(y, x);
}

class Math : public testing::TestWithParam<MathCase> {};

TEST_P(Math, IsWithinItsBoundInFloat32) {
  expect_accurate(GetParam(), samples<float, std::uint32_t>());
}
TEST_P(Math, IsWithinItsBoundInFloat64) {
  expect_accurate(GetParam(), samples<double, std::uint64_t>());
}

INSTANTIATE_TEST_SUITE_P(, Math,
                         testing::ValuesIn(std::vector<MathCase>{
                             {"exp", exp, expl, 1.5},
                             {"expm1", expm1, expm1l, 2.5},
                             {"log", log, logl, 1},
                             {"log1p", log1p, log1pl, 1},
                             {"log2", log2, log2l, 1.5},
                             {"log10", log10, log10l, 1.5},
                             {"sin", sin, sinl, 2},
                             {"cos", cos, cosl, 2},
                             {"tan", tan, tanl, 3.5},
                             {"asin", asin, asinl, 2.5},
                             {"acos", acos, acosl, 1.5},
                             {"atan", atan, atanl, 1.5},
                             {"sinh", sinh, sinhl, 2},
                             {"cosh", cosh, coshl, 2},
                             {"tanh", tanh, tanhl, 3},
                             {"asinh", asinh, asinhl, 2},
                             {"acosh", acosh, acoshl, 2.5},
                             {"atanh", atanh, atanhl, 2.5},
                             {"erf", erf, erfl, 1.5},
                             {"erfc", erfc, erfcl, 2.5},
                             {"erfinv", erfinv, exact_erfinv, 2.5},
                         }),
                         [](const auto& instance) { return instance.param.name; });

class PairMath : public testing::TestWithParam<PairCase> {};

TEST_P(PairMath, IsWithinItsBoundInFloat32) {
  expect_accurate(GetParam(), samples<float, std::uint32_t>());
}
TEST_P(PairMath, IsWithinItsBoundInFloat64) {
  expect_accurate(GetParam(), samples<double, std::uint64_t>());
}

INSTANTIATE_TEST_SUITE_P(, PairMath,
                         testing::Values(PairCase{"pow", pow, powl, 1.5},
                                         PairCase{"atan2", atan2, atan2l, 2},
                                         PairCase{"hypot", hypot, hypotl, 1.5}),
                         [](const auto& instance) { return instance.param.name; });

TEST(ExactMath, WholePowersThatFitAreExact) {
  for (const auto& [dtype, limit] : {std::pair(float32, 0x1p24), std::pair(float64, 0x1p53)}) {
    std::vector<double> bases;
    std::vector<double> exponents;
    std::vector<double> powers;
    for (int base = 2; base < 4096; ++base) {
      double power = base;
      for (int exponent = 1; power < limit; ++exponent, power *= base) {
        bases.push_back(base);
        exponents.push_back(exponent);
        powers.push_back(power);
      }
    }
    const auto typed = [type = dtype](const auto& values) { return astype(asarray(values), type); };
    EXPECT_HOLDS(pow(typed(bases), typed(exponents)), powers);
  }
}

TEST(ExactMath, LogsOfTheirBasesPowersAreWhole) {
  for (const DType dtype : {float32, float64}) {
    EXPECT_HOLDS(log2(astype(asarray({0x1p-126, 0.5, 1.0, 8.0, 0x1p127}), dtype)),
                 {-126, -1, 0, 3, 127});
    EXPECT_HOLDS(log10(astype(asarray({1.0, 10.0, 1e2, 1e3, 1e6, 1e9}), dtype)),
                 {0, 1, 2, 3, 6, 9});
  }
}

TEST(Expand, LeavesNoMathFunctionToTheScalarDefinition) {
  using graph::Fn;
  const auto is_math = [](Fn fn) {
    return (fn >= Fn::exp && fn <= Fn::erfinv) || (fn >= Fn::pow && fn <= Fn::copysign);
  };
  for (const DType dtype : {float32, float64}) {
    kernel::Kernel source;
    source.add({.kind = kernel::Kind::load, .dtype = dtype});
    for (int number = 0; number < static_cast<int>(Fn::fma); ++number) {
      const auto fn = static_cast<Fn>(number);
      if (is_math(fn)) source.add({.kind = kernel::Kind::map, .fn = fn, .dtype = dtype});
    }
    ASSERT_GT(source.body.size(), 1);
    for (const kernel::Instruction& step : kernel::expand(source).body) {
      EXPECT_FALSE(step.kind == kernel::Kind::map && is_math(step.fn)) << traits(step.fn).name;
    }
  }
}

}  // namespace
}  // namespace jiffy::test
