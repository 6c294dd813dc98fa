// Kernels written by hand, for instructions that no graph reaches on every input.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <vector>

#include "backend/native/code_pages.hpp"
#include "backend/native/machine.hpp"
#include "backend/native/vectorize.hpp"
#include "kernel/expression.hpp"
#include "runtime/runner.hpp"
#include "support/targets.hpp"

namespace jiffy::test {
namespace {

using graph::Fn;
using kernel::Expression;
using kernel::Kind;

class NativeLanes : public OnEachIsa {
 protected:
  /// With a `stride` of 0, every result comes from the first input.
  template <class To, class From>
  static std::vector<To> mapped(std::vector<From> inputs,
                                const std::function<Expression(Expression)>& function,
                                std::int64_t stride = 1) {
    kernel::Kernel kernel{.axes = {{.extent = std::ssize(inputs), .tile = 2}},
                          .accesses = {{dtype_of<From>, {stride}}, {dtype_of<To>, {1}}},
                          .body = {{.kind = Kind::load, .dtype = dtype_of<From>}},
                          .lane_axis = 0,
                          .vector_bytes = target().wide_vector_bytes};
    const kernel::ValueId result = function({kernel, 0}).id();
    kernel.add({.kind = Kind::store, .dtype = dtype_of<To>, .inputs = {result}, .literal = 1});
    native::Code code;
    native::vectorize(kernel, code);
    std::vector<std::uint8_t> bytes;
    const std::size_t entry = native::encode(code, target(), bytes);
    const native::CodePages pages(bytes);

    std::vector<To> outputs(inputs.size());
    const std::array slots = {reinterpret_cast<std::byte*>(inputs.data()),
                              reinterpret_cast<std::byte*>(outputs.data())};
    const std::array<schedule::Address, 2> arguments = {{{.slot = 0}, {.slot = 1}}};
    reinterpret_cast<runtime::KernelFunction>(pages.data() + entry)(slots.data(), arguments.data());
    return outputs;
  }

  template <class T>
  static void expect_patched() {
    // The sum keeps other values alive across the slow path.
    const auto function = [](Expression x) { return x * 2 + patch(Fn::sqrt, -x, x, 99 < x) + x; };
    for (std::size_t size = 1; size < 80; ++size) {
      std::vector<T> inputs(size, 3);
      std::vector<T> expected(size, 6);
      for (std::size_t at = size % 5; at < size; at += 1 + size / 3) {
        inputs[at] = 100;
        expected[at] = 310;
      }
      EXPECT_EQ(mapped<T>(inputs, function), expected);
      EXPECT_EQ(mapped<T>(inputs, function, 0), std::vector<T>(size, expected[0]));
    }
  }

  template <class To, class From>
  static void expect_converted(const std::vector<From>& inputs) {
    const std::vector<To> actual =
        mapped<To>(inputs, [](Expression x) { return x.convert(dtype_of<To>); });
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      ASSERT_EQ(to_bits(actual[at]),
                graph::convert_bits(to_bits(inputs[at]), dtype_of<From>, dtype_of<To>))
          << inputs[at] << " to " << to_string(dtype_of<To>);
    }
  }

  /// Numbers of every length with few bits set, and their neighbours, so that many are near a tie.
  static std::vector<std::uint64_t> awkward_integers() {
    std::mt19937_64 engine(3);
    std::vector<std::uint64_t> numbers;
    for (int top = 0; top < 64; ++top) {
      const Bits power = Bits{1} << top;
      for (const Bits rest :
           {Bits{0}, power >> 24, 3 * (power >> 24), power >> 53, engine() % power}) {
        for (const Bits number : {power + rest - 1, power + rest, power + rest + 1}) {
          numbers.insert(numbers.end(), {number, -number});
        }
      }
    }
    return numbers;
  }
};

ISA_SUITE(NativeLanes);

TEST_P(NativeLanes, PatchReplacesExactlyTheMarkedLanes) {
  expect_patched<float>();
  expect_patched<double>();
}

TEST_P(NativeLanes, RoundTakesTiesToEven) {
  const auto round = [](Expression x) { return x.apply(Fn::round); };
  EXPECT_EQ(mapped<float>(std::vector{0.5F, 1.5F, 2.5F, -3.5F, 2.6F, 1e30F}, round),
            (std::vector{0.F, 2.F, 2.F, -4.F, 3.F, 1e30F}));
  EXPECT_EQ(mapped<double>(std::vector{0.5, 1.5, -2.5, 0x1p51 + 0.5}, round),
            (std::vector{0., 2., -2., 0x1p51}));
}

TEST_P(NativeLanes, BitcastGivesANarrowIntegerItsNewSign) {
  const auto function = [](Expression x) {
    return x.bitcast(float16).bitcast(int16).convert(int32);
  };
  EXPECT_EQ(mapped<std::int32_t>(std::vector<std::uint16_t>{1, 0xffff, 0x8000}, function),
            (std::vector{1, -1, -32768}));
}

TEST_P(NativeLanes, LongIntegersRoundOnceToFloats) {
  const std::vector<std::uint64_t> numbers = awkward_integers();
  const auto check = [&]<class T>(T /*zero*/) {
    expect_converted<float>(std::vector<T>(numbers.begin(), numbers.end()));
    expect_converted<double>(std::vector<T>(numbers.begin(), numbers.end()));
  };
  check(std::int64_t{});
  check(std::uint64_t{});
  check(std::uint32_t{});
}

TEST_P(NativeLanes, FloatsTruncateAndSaturateToIntegers) {
  const auto check = [&]<class T>(T infinity) {
    std::vector<T> inputs = {infinity, -infinity, std::numeric_limits<T>::quiet_NaN()};
    for (const std::uint64_t number : awkward_integers()) {
      const auto value = static_cast<T>(number);
      const T below = std::nextafter(value, T{-1});
      inputs.insert(inputs.end(), {value, -value, below, -below, value + T{0.5}, value / -3});
    }
    expect_converted<std::int8_t>(inputs);
    expect_converted<std::uint16_t>(inputs);
    expect_converted<std::int32_t>(inputs);
    expect_converted<std::uint32_t>(inputs);
    expect_converted<std::int64_t>(inputs);
    expect_converted<std::uint64_t>(inputs);
  };
  check(std::numeric_limits<float>::infinity());
  check(std::numeric_limits<double>::infinity());
}

}  // namespace
}  // namespace jiffy::test
