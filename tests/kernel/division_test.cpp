#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "base/float_mode.hpp"
#include "graph/scalar.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/random.hpp"

namespace jiffy::test {
namespace {

/// Of every size, and often near a power of two, which includes the ends of an integer's range.
template <class T>
T division_operand(Random& random) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    if (random.one_in(20)) {
      return random.of<T>({0, -T{0}, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                           Limits::max(), Limits::min(), -Limits::denorm_min()});
    }
    if (random.one_in(8)) return from_bits<T>(random.bits());
    if (random.one_in(4)) return static_cast<T>(random.between(-30, 30)) / 10;
    const int scale = random.one_in(8) ? Limits::min_exponent : -30;
    return static_cast<T>(
        std::ldexp(random.uniform(-1, 1), scale + static_cast<int>(random.below(60))));
  } else {
    const std::size_t shift = random.below(8 * sizeof(T));
    const Bits size =
        random.one_in(3) ? (Bits{1} << shift) + random.below(3) - 1 : random.bits() >> (63 - shift);
    return static_cast<T>(random.one_in(2) ? size : -size);
  }
}

/// A multiple of the divisor, or its neighbour.
template <class T>
T near_multiple(T divisor, Random& random) {
  const Bits factor = random.bits() >> random.below(64);
  if constexpr (std::is_floating_point_v<T>) {
    const T product = divisor * static_cast<T>(factor);
    return from_bits<T>(to_bits(random.one_in(2) ? product : -product) + random.below(3) - 1);
  } else {
    return static_cast<T>(to_bits(divisor) * factor + random.below(3) - 1);
  }
}

template <class T>
class VectorDivision : public testing::Test {
 protected:
  /// With `is_constant`, the divisors are all one number, which is compiled in.
  static void check(const std::string& backend, const std::vector<T>& divisors, bool is_constant) {
    Random random(1);
    std::vector<T> dividends;
    dividends.reserve(divisors.size());
    for (const T b : divisors)
      dividends.push_back(random.one_in(2) ? near_multiple(b, random)
                                           : division_operand<T>(random));
    const auto divide = [&](const Tensor& a, const Tensor& given) {
      const Tensor b = is_constant ? full({}, divisors[0], dtype_of<T>) : given;
      return std::vector{floor_divide(a, b), remainder(a, b)};
    };
    const std::vector<Tensor> results =
        jit(divide, options_for(backend))(asarray(dividends), asarray(divisors));
    for (const graph::Fn fn : {graph::Fn::floor_divide, graph::Fn::remainder}) {
      const auto actual = results[fn == graph::Fn::remainder ? 1 : 0].to_vector<T>();
      const graph::ScalarFunction scalar = graph::scalar_function(fn, dtype_of<T>, dtype_of<T>);
      const FloatMode mode(dtype_of<T> != float32);
      for (std::size_t at = 0; at < actual.size(); ++at) {
        const T expected = from_bits<T>(scalar(to_bits(dividends[at]), to_bits(divisors[at]), 0));
        if (to_bits(actual[at]) == to_bits(expected)) continue;
        ASSERT_TRUE(std::isnan(expected) && std::isnan(actual[at]))
            << backend << ": " << graph::traits(fn).name << " of " << +dividends[at] << " and "
            << +divisors[at] << " is " << +actual[at] << ", not " << +expected;
      }
    }
  }
};

using DividedTypes =
    testing::Types<float, double, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                   std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(VectorDivision, DividedTypes);

TYPED_TEST(VectorDivision, HasTheBitsOfTheScalarDefinition) {
  Random random(0);
  std::vector<TypeParam> divisors(100'003);
  for (TypeParam& b : divisors) b = division_operand<TypeParam>(random);
  for (const std::string& backend : sampled_backends(1)) {
    if (!is_gpu(backend)) this->check(backend, divisors, false);
  }
}

TYPED_TEST(VectorDivision, ByAConstantHasThemToo) {
  using Limits = std::numeric_limits<TypeParam>;
  for (const TypeParam b : std::vector<TypeParam>{
           0, 1, 3, 7, 64, static_cast<TypeParam>(-1), static_cast<TypeParam>(-8),
           static_cast<TypeParam>(900), static_cast<TypeParam>(4095),
           static_cast<TypeParam>(262'143), Limits::lowest(), Limits::max()}) {
    for (const std::string& backend : sampled_backends(16)) {
      if (!is_gpu(backend)) this->check(backend, std::vector(1003, b), true);
    }
  }
}

}  // namespace
}  // namespace jiffy::test
