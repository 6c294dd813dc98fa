// Every elementwise function and dtype on awkward values, at lengths that leave vectors part full.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <span>

#include "backend/elementwise_steps.hpp"
#include "graph/print.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using Operation = std::function<Tensor(const Tensor&, const Tensor&)>;

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{0, 1, 2, 3, 7, 8, 31, 32, 63, 64, 100, Limits::max(), Limits::max() / 2};
  if constexpr (std::is_floating_point_v<T>) {
    values = {0, 1, 2, 3, 0.5, 2.5, 20, 80, 255.5, 1000, 0x1p-30, 0x1p31, 0x1p32, 0x1p63, 0x1p64};
    values.insert(values.end(), {static_cast<T>(0.1), std::numbers::pi_v<T>, Limits::min(),
                                 Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
  } else {
    values.push_back(static_cast<T>(Limits::max() / 2 + 2));
    if (std::is_signed_v<T>) values.push_back(Limits::min());
  }
  if constexpr (std::is_signed_v<T>) {
    for (const T value : std::vector(values)) {
      if (std::is_floating_point_v<T> || value > 0) values.push_back(static_cast<T>(-value));
    }
  }
  return values;
}

Tensor specials_of(DType dtype) {
  return with_type(dtype, []<class T>(T /*zero*/) {
    if constexpr (std::is_same_v<T, bool>) {
      return asarray<bool>({false, true});
    } else {
      return asarray(special_values<T>());
    }
  });
}

/// Within 4 ulp, or flushed to zero where the true result is about to underflow.
bool within_four_ulp(double actual, double expected, DType dtype) {
  const double smallest = dtype == float32 ? 0x1p-126 : 0x1p-1022;
  if (!std::isfinite(expected)) return within(actual, expected, 0);
  if (std::abs(expected) <= 2 * smallest && std::abs(actual) <= 2 * smallest) return true;
  return expected != 0 &&
         within(actual, expected, 4 * std::ldexp(epsilon_of(dtype), std::ilogb(expected)));
}

bool agree(Bits actual, Bits expected, DType dtype, bool approximate) {
  if (actual == expected || !is_floating(dtype)) return actual == expected;
  const auto real = [&](Bits bits) {
    return dtype == float32 ? from_bits<float>(bits) : from_bits<double>(bits);
  };
  if (std::isnan(real(expected))) return std::isnan(real(actual));
  return approximate && std::signbit(real(actual)) == std::signbit(real(expected)) &&
         within_four_ulp(real(actual), real(expected), dtype);
}

Bits element(const std::vector<std::byte>& bytes, std::int64_t at, DType dtype) {
  return load_bits(&bytes[static_cast<std::size_t>(at) * size_of(dtype)], dtype);
}

/// Checks an operation on each special value, or each pair of them, unless it rejects the dtype.
/// Returns whether it did.
bool check_specials(const std::string& name, const Operation& operation, DType dtype, bool pairs,
                    bool approximate) {
  const Tensor values = specials_of(dtype);
  const std::int64_t count = pairs ? values.size() * values.size() : values.size();
  // The list goes round again, so that a piece of any length may start anywhere in it.
  const Tensor at = arange(count + 67);
  const Tensor a = take(values, at % values.size());
  const Tensor b = take(values, floor_divide(at, values.size()) % values.size());
  {
    const ScopedBackend scoped("reference");
    eval(a, b);
  }
  try {
    operation(a, b);
  } catch (const Error&) {
    return false;
  }
  const Tensor whole = jit(operation, {.backend = "reference"})(a, b);
  const std::vector<std::byte> expected = whole.to_bytes();
  const DType result = whole.dtype();
  const auto compiled = jit(operation);
  for (const std::int64_t length : {1, 3, 8, 67}) {
    for (std::int64_t start = 0; start < count; start += length) {
      const Slice piece = slice(start, start + length);
      const std::vector<std::byte> actual = compiled(a(piece), b(piece)).to_bytes();
      for (std::int64_t lane = 0; lane < length; ++lane) {
        const Bits found = element(actual, lane, result);
        const Bits wanted = element(expected, start + lane, result);
        if (agree(found, wanted, result, approximate)) continue;
        const auto shown = [&](const Tensor& x) {
          return graph::to_text(element(x.to_bytes(), start + lane, dtype), dtype);
        };
        ADD_FAILURE() << text("{} of {} {}{} is {}, not {}, in lane {} of {}", name, dtype,
                              shown(a), pairs ? " and " + shown(b) : "",
                              graph::to_text(found, result), graph::to_text(wanted, result), lane,
                              length);
        return true;
      }
    }
  }
  return true;
}

void check_each_dtype(const std::string& name, const Operation& operation, bool pairs,
                      bool approximate = false) {
  int accepted = 0;
  for (const DType dtype : kBuiltInDTypes) {
    accepted += check_specials(name, operation, dtype, pairs, approximate) ? 1 : 0;
  }
  EXPECT_GE(accepted, 8) << name;
}

void check_each_dtype(const Unary& unary, bool approximate = false) {
  check_each_dtype(
      unary.name, [&](const Tensor& a, const Tensor&) { return unary.function(a); }, false,
      approximate);
}

BACKEND_SUITE(SpecialValues);

TEST_P(SpecialValues, ExactUnaryFunctionsMatchReference) {
  for (const Unary& unary : std::vector<Unary>{{"negative", negative},
                                               {"abs", abs},
                                               {"sign", sign},
                                               {"square", square},
                                               {"sqrt", sqrt},
                                               {"floor", floor},
                                               {"ceil", ceil},
                                               {"relu", relu},
                                               {"isnan", isnan},
                                               {"isinf", isinf},
                                               {"isfinite", isfinite},
                                               {"logical_not", logical_not},
                                               {"bitwise_invert", bitwise_invert}}) {
    check_each_dtype(unary);
  }
}

TEST_P(SpecialValues, MathFunctionsAreWithinFourUlpOfReference) {
  for (const Unary& unary : std::vector<Unary>{{"exp", exp},
                                               {"expm1", expm1},
                                               {"log", log},
                                               {"log1p", log1p},
                                               {"tanh", tanh},
                                               {"sin", sin},
                                               {"cos", cos},
                                               {"erf", erf}}) {
    check_each_dtype(unary, true);
  }
  // An integer's negative powers are errors.
  const auto power = [](const Tensor& a, const Tensor& b) {
    return pow(a, is_signed_integer(b.dtype()) ? relu(b) : b);
  };
  check_each_dtype("pow", power, true, true);
}

TEST_P(SpecialValues, BinaryFunctionsMatchReference) {
  for (const Binary& binary : std::vector<Binary>{{"add", add},
                                                  {"subtract", subtract},
                                                  {"multiply", multiply},
                                                  {"divide", divide},
                                                  {"floor_divide", floor_divide},
                                                  {"remainder", remainder},
                                                  {"maximum", maximum},
                                                  {"minimum", minimum},
                                                  {"equal", equal},
                                                  {"not_equal", not_equal},
                                                  {"less", less},
                                                  {"less_equal", less_equal},
                                                  {"greater", greater},
                                                  {"greater_equal", greater_equal},
                                                  {"logical_and", logical_and},
                                                  {"logical_or", logical_or},
                                                  {"logical_xor", logical_xor},
                                                  {"bitwise_and", bitwise_and},
                                                  {"bitwise_or", bitwise_or},
                                                  {"bitwise_xor", bitwise_xor},
                                                  {"bitwise_left_shift", bitwise_left_shift},
                                                  {"bitwise_right_shift", bitwise_right_shift}}) {
    check_each_dtype(binary.name, binary.function, true);
  }
}

TEST_P(SpecialValues, SelectionsMatchReference) {
  check_each_dtype(
      "where", [](const Tensor& a, const Tensor& b) { return where(astype(b, bool_), a, b); },
      true);
  check_each_dtype("clip", [](const Tensor& a, const Tensor& b) { return clip(a, b, 7); }, true);
}

TEST_P(SpecialValues, ConversionsMatchReference) {
  for (const DType to : kBuiltInDTypes) {
    check_each_dtype(
        text("astype({})", to), [&](const Tensor& a, const Tensor&) { return astype(a, to); },
        false);
  }
}

TEST_P(SpecialValues, NarrowIntegersWrapBetweenFusedOperations) {
  check_each_dtype(
      "(a * b + a) // 3 < b",
      [](const Tensor& a, const Tensor& b) { return floor_divide(a * b + a, 3) < b; }, true);
}

TEST_P(SpecialValues, ConstantOperandsAreNotSimplifiedWrongly) {
  for (const Binary& binary : std::vector<Binary>{{"add", add},
                                                  {"subtract", subtract},
                                                  {"multiply", multiply},
                                                  {"divide", divide},
                                                  {"floor_divide", floor_divide},
                                                  {"remainder", remainder},
                                                  {"maximum", maximum},
                                                  {"minimum", minimum}}) {
    for (const Tensor& number : Tensors{0, 1, 3, -0.0}) {
      const auto shown = number.item<double>();
      check_each_dtype(
          text("{}(x, {})", binary.name, shown),
          [&](const Tensor& a, const Tensor&) { return binary.function(a, number); }, false);
      check_each_dtype(
          text("{}({}, x)", binary.name, shown),
          [&](const Tensor& a, const Tensor&) { return binary.function(number, a); }, false);
    }
  }
}

TEST_P(SpecialValues, MathFunctionsAreWithinFourUlpOfLongDouble) {
  struct Case {
    Unary unary;
    long double (*exact)(long double);
  };
  const std::vector<Case> cases = {{{"exp", exp}, ::expl},    {{"expm1", expm1}, ::expm1l},
                                   {{"log", log}, ::logl},    {{"log1p", log1p}, ::log1pl},
                                   {{"tanh", tanh}, ::tanhl}, {{"sin", sin}, ::sinl},
                                   {{"cos", cos}, ::cosl},    {{"erf", erf}, ::erfl}};
  Random random(0);
  std::vector<double> points;
  for (int at = 0; at < 2000; ++at) {
    const double magnitude = std::exp2(random.uniform(-120, 120));
    points.insert(points.end(),
                  {random.uniform(-1, 1), random.uniform(-8, 8), random.uniform(-100, 100),
                   random.uniform(-750, 750), magnitude, -magnitude, at * std::numbers::pi / 2});
  }
  for (const auto& [unary, exact] : cases) {
    for (const DType dtype : {float32, float64}) {
      const Tensor x = astype(asarray(points), dtype);
      const std::vector<double> inputs = x.to_vector<double>();
      const std::vector<double> actual = unary.function(x).to_vector<double>();
      for (std::size_t at = 0; at < inputs.size(); ++at) {
        const long double wide = exact(inputs[at]);
        const double expected =
            dtype == float32 ? static_cast<float>(wide) : static_cast<double>(wide);
        if (within_four_ulp(actual[at], expected, dtype)) continue;
        ADD_FAILURE() << text("{} of {} {} is {}, not {}", unary.name, dtype, inputs[at],
                              actual[at], expected);
        break;
      }
    }
  }
}

}  // namespace
}  // namespace jiffy::test
