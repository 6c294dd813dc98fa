// Kernels written by hand, for instructions that no graph reaches on every input.

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstddef>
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
    std::vector<To> outputs(inputs.size());
    run(kernel, {inputs.data(), outputs.data()});
    return outputs;
  }

  /// Each of the kernel's accesses has an array.
  static void run(const kernel::Kernel& kernel, const std::vector<void*>& arrays) {
    native::Code code;
    native::vectorize(kernel, code);
    std::vector<std::uint8_t> bytes;
    const std::size_t entry = native::encode(code, target(), bytes);
    const native::CodePages pages(bytes);
    std::vector<std::byte*> slots;
    std::vector<schedule::Address> arguments;
    for (void* array : arrays) {
      arguments.push_back({.slot = slots.size()});
      slots.push_back(static_cast<std::byte*>(array));
    }
    reinterpret_cast<runtime::KernelFunction>(pages.data() + entry)(slots.data(), arguments.data());
  }

  /// With operands that are read `stride` elements apart, and a partial vector at the end.
  static void expect_as_scalar(Fn fn, DType operand, DType result, std::int64_t vector_bytes,
                               std::int64_t stride) {
    static const std::vector<double> numbers = {0,  -0.0, 1,   -1,   2.5,  -7,       31,
                                                64, 200,  4e4, -3e9, 1e19, HUGE_VAL, NAN};
    const std::size_t kinds = numbers.size();
    const std::size_t count = kinds * kinds + static_cast<std::size_t>(fn) % 16;
    const std::size_t arity = graph::traits(fn).arity;
    kernel::Kernel kernel{.axes = {{.extent = static_cast<std::int64_t>(count)}},
                          .accesses = {},
                          .body = {},
                          .lane_axis = 0,
                          .vector_bytes = vector_bytes};
    std::vector memory(arity + 1, std::vector<std::byte>(count * 16));
    std::vector<void*> arrays;
    std::vector<std::array<Bits, 3>> inputs(count);
    for (std::size_t input = 0; input < arity; ++input) {
      const DType dtype = fn == Fn::select && input == 0 ? bool_ : operand;
      for (std::size_t at = 0; at < count; ++at) {
        const double number = numbers[(at + input * (at / kinds)) % kinds];
        inputs[at][input] = graph::convert_bits(to_bits(number), float64, dtype);
        store_bits(&memory[input][at * static_cast<std::size_t>(stride) * size_of(dtype)],
                   inputs[at][input], dtype);
      }
      arrays.push_back(memory[input].data());
      kernel.accesses.push_back({dtype, {stride}});
      kernel.add({.kind = Kind::load, .dtype = dtype, .literal = input});
    }
    arrays.push_back(memory[arity].data());
    kernel.accesses.push_back({result, {stride}});
    const kernel::ValueId value =
        kernel.add({.kind = Kind::map, .fn = fn, .dtype = result, .inputs = {0, 1, 2}});
    kernel.add({.kind = Kind::store, .dtype = result, .inputs = {value}, .literal = arity});
    run(kernel, arrays);

    const graph::ScalarFunction scalar = graph::scalar_function(fn, operand, result);
    const auto is_nan = [&](Bits bits) {
      return std::isnan(from_bits<double>(graph::convert_bits(bits, result, float64)));
    };
    for (std::size_t at = 0; at < count; ++at) {
      const Bits expected = scalar(inputs[at][0], inputs[at][1], inputs[at][2]);
      const Bits actual = load_bits(
          &memory[arity][at * static_cast<std::size_t>(stride) * size_of(result)], result);
      ASSERT_TRUE(actual == expected || (is_nan(actual) && is_nan(expected)))
          << graph::traits(fn).name << " from " << to_string(operand) << " to " << to_string(result)
          << ", element " << at << ", stride " << stride << ", vectors of " << vector_bytes;
    }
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

// The scheduler would give most of these kernels narrow vectors.
TEST_P(NativeLanes, EveryFunctionMatchesItsScalarDefinitionAtEveryWidth) {
  const auto check = [](Fn fn, DType operand, DType result) {
    for (const schedule::Target& cpu : targets()) {
      for (const std::int64_t stride : {1, 2})
        expect_as_scalar(fn, operand, result, cpu.vector_bytes, stride);
    }
  };
  for (int code = 0; code <= static_cast<int>(float64); ++code) {
    const auto dtype = static_cast<DType>(code);
    for (int to = 0; to <= static_cast<int>(float64); ++to) {
      if (to != code) check(Fn::convert, dtype, static_cast<DType>(to));
    }
    check(Fn::select, dtype, dtype);
    if (is_half(dtype)) continue;
    const graph::Kinds kind = dtype == bool_       ? graph::kBools
                              : is_floating(dtype) ? graph::kFloats
                                                   : graph::kIntegers;
    for (int row = static_cast<int>(Fn::negate); row <= static_cast<int>(Fn::fma); ++row) {
      const auto fn = static_cast<Fn>(row);
      if ((graph::traits(fn).accepts & kind) == 0 || fn == Fn::threefry) continue;
      check(fn, dtype, graph::is_comparison(fn) ? bool_ : dtype);
    }
  }
}

TEST_P(NativeLanes, PatchReplacesExactlyTheMarkedLanes) {
  expect_patched<float>();
  expect_patched<double>();
}

TEST_P(NativeLanes, OnlyShiftsThatAddUpToTheWidthRotate) {
  const auto shifts = [](int left, int right) {
    return [=](Expression x) { return (x >> right) | (x << left); };
  };
  const std::vector<std::uint32_t> words = {0x12345678, 0xf000000f};
  EXPECT_EQ(mapped<std::uint32_t>(words, shifts(8, 24)), (std::vector{0x34567812U, 0xff0U}));
  EXPECT_EQ(mapped<std::uint32_t>(words, shifts(8, 28)), (std::vector{0x34567801U, 0xf0fU}));
  EXPECT_EQ(mapped<std::uint32_t>(words, shifts(32, 0)), words);
  const std::vector<std::uint64_t> wide = {0x0123456789abcdef};
  EXPECT_EQ(mapped<std::uint64_t>(wide, shifts(8, 56))[0], 0x23456789abcdef01U);
  EXPECT_EQ(mapped<std::uint64_t>(wide, shifts(8, 24))[0], 0x23456789abcdef00U | 0x0123456789U);
  EXPECT_EQ(mapped<std::int32_t>(std::vector{-2}, shifts(8, 24))[0], -1);
  const auto reused = [](Expression x) { return ((x << 8) | (x >> 24)) - (x << 8); };
  EXPECT_EQ(mapped<std::uint32_t>(words, reused), (std::vector{0x12U, 0xf0U}));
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
