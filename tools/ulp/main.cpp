// Measures each math function's worst error on `native`, in units in the last place.
//
// Usage: jiffy-ulp [--quick] [FUNCTION...]
//
// A function of one argument is tried on every float32; the rest is sampled. `--quick` does a
// hundredth of the work. The exit status is 1 if any error is over 4.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <limits>
#include <numbers>
#include <random>
#include <string_view>
#include <vector>

#include "oracles.hpp"

namespace jiffy::ulp {
namespace {

constexpr double kBound = 4;
constexpr std::uint32_t kBlock = 1U << 14;
constexpr int kSampledBlocks = 306;
/// Odd, so that the blocks which it picks start at all kinds of fraction.
constexpr int kQuickStride = 101;

/// The error of a result. Overflow counts as the first power of two out of range. Where a true
/// float32 result is subnormal, it may be flushed; a wrong NaN, or a zero's wrong sign, is
/// infinitely bad.
template <class T>
double error_of(T result, long double exact) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(result) && std::isnan(exact)) return 0;
  if (std::isnan(result) || std::isnan(exact)) return HUGE_VAL;
  if (std::signbit(result) != std::signbit(exact)) return HUGE_VAL;
  const long double size = std::min<long double>(std::abs(exact), Limits::max());
  if (sizeof(T) == sizeof(float) && size < Limits::min())
    return std::abs(result) <= 2 * Limits::min() ? 0 : HUGE_VAL;
  const int exponent = std::ilogb(std::max<long double>(size, Limits::min()));
  const long double unit = std::ldexp(1.0L, exponent + 1 - Limits::digits);
  const auto capped = [&](long double x) { return std::min(std::abs(x), Limits::max() + unit); };
  return static_cast<double>(std::abs(capped(result) - capped(exact)) / unit);
}

/// A sufficient test, without branches, for a bound of at least half an ulp.
bool is_surely_within(float result, double exact, double ulps) {
  const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) << 1 >> 53 << 52);
  const float size = std::abs(static_cast<float>(exact));
  const float flushed = size < std::numeric_limits<float>::min() ? 0 : size;
  const bool same = std::bit_cast<std::uint32_t>(result) ==
                    std::bit_cast<std::uint32_t>(std::copysign(flushed, static_cast<float>(exact)));
  const bool near = std::abs(result - exact) < binade * (ulps * 0x1p-23);
  const bool is_nan = std::isnan(result);
  const bool should_be_nan = std::isnan(exact);
  // NOLINTNEXTLINE(readability-implicit-bool-conversion): || would branch.
  return near | same | (is_nan & should_be_nan);
}

struct Worst {
  double error = 0;
  double x = 0;
  double y = 0;

  void note(const Worst& other) {
    if (other.error > error) *this = other;
  }
};

template <class T>
class Native {
 public:
  explicit Native(const Function& function)
      : compiled_(jit(function.computed, {.backend = "native"})) {}

  std::vector<T> operator()(const std::vector<T>& x, const std::vector<T>& y) const {
    return compiled_(asarray(x), asarray(y)).template to_vector<T>();
  }

 private:
  decltype(jit(Function().computed)) compiled_;
};

Worst over_every_float32(const Function& function, int stride) {
  const Native<float> native(function);
  std::vector<float> inputs(kBlock);
  std::vector<double> exact(kBlock);
  // Rounding alone costs this much.
  Worst worst{.error = 0.5};
  for (std::uint64_t start = 0; start >> 32 == 0; start += std::uint64_t{kBlock} * stride) {
    const auto first = static_cast<std::uint32_t>(start);
    for (std::uint32_t at = 0; at < kBlock; ++at) {
      const auto x = std::bit_cast<float>(first + at);
      // A subnormal is taken for zero.
      inputs[at] = std::abs(x) < std::numeric_limits<float>::min() ? std::copysign(0.0F, x) : x;
    }
    // The C library is slow outside a function's domain and range. Where both ends of a block
    // agree, it is in such a stretch.
    const std::array ends = {inputs.front(), inputs.back()};
    function.sweep(ends, exact);
    if (exact[0] == exact[1] || (std::isnan(exact[0]) && std::isnan(exact[1]))) {
      std::ranges::fill(exact, double{exact[0]});
    } else {
      function.sweep(inputs, exact);
    }
    const std::vector<float> results = native(inputs, {0});
    // The first loop is quick. It finds the few blocks that may hold something worse.
    std::int64_t doubtful = 0;
    for (std::size_t at = 0; at < kBlock; ++at) {
      doubtful += is_surely_within(results[at], exact[at], worst.error) ? 0 : 1;
    }
    for (std::size_t at = 0; doubtful > 0 && at < kBlock; ++at) {
      worst.note({error_of(results[at], exact[at]), inputs[at]});
    }
  }
  return worst;
}

/// Any exponent; sizes near 1; and the neighbourhoods of 1 and of the multiples of pi / 2.
template <class T>
T draw(std::mt19937_64& engine) {
  using Limits = std::numeric_limits<T>;
  const auto with_exponent = [&](int low, int high) {
    const long double fraction = std::uniform_real_distribution<long double>(1, 2)(engine);
    const int exponent = std::uniform_int_distribution(low, high)(engine);
    return std::ldexp(engine() % 2 == 0 ? fraction : -fraction, exponent);
  };
  const std::uint64_t kind = engine() % 8;
  if (kind == 0)
    return static_cast<T>(with_exponent(Limits::min_exponent, Limits::max_exponent - 1));
  if (kind == 1) return static_cast<T>(1 + with_exponent(-Limits::digits, -1));
  if (kind == 2) {
    return static_cast<T>(std::round(with_exponent(0, 50)) * std::numbers::pi_v<long double> / 2);
  }
  return static_cast<T>(kind < 6 ? with_exponent(-3, 1) : with_exponent(-12, 9));
}

template <class T>
Worst over_samples(const Function& function, int blocks) {
  const Native<T> native(function);
  std::mt19937_64 engine(0);
  std::vector<T> x(kBlock);
  std::vector<T> y(kBlock);
  Worst worst;
  for (int block = 0; block < blocks; ++block) {
    std::ranges::generate(x, [&] { return draw<T>(engine); });
    if (function.binary != nullptr) std::ranges::generate(y, [&] { return draw<T>(engine); });
    if (std::string_view(function.name) == "pow" && block % 2 == 1) {
      // The hardest powers are those whose results span the whole range.
      std::uniform_real_distribution<T> share(-1, 1);
      for (std::size_t at = 0; at < kBlock; ++at) {
        x[at] = std::abs(x[at]);
        y[at] = share(engine) * std::numeric_limits<T>::max_exponent / std::log2(x[at]);
      }
    }
    const std::vector<T> results = native(x, y);
    for (std::size_t at = 0; at < kBlock; ++at) {
      worst.note({error_of(results[at], function.exact(x[at], y[at])), x[at], y[at]});
    }
  }
  return worst;
}

int run(std::vector<std::string_view> names) {
  const int stride = std::erase(names, "--quick") > 0 ? kQuickStride : 1;
  const std::vector<Function> all = functions();
  for (const std::string_view name : names) {
    if (std::ranges::count(all, name, &Function::name) > 0) continue;
    fmt::print(stderr, "{} is no math function\nusage: jiffy-ulp [--quick] [FUNCTION...]\n", name);
    return 2;
  }
  bool failed = false;
  for (const Function& function : all) {
    if (!names.empty() && std::ranges::count(names, function.name) == 0) continue;
    const auto report = [&](DType dtype, const Worst& worst) {
      fmt::print("{:7} {} {:5.2f} ulp at {:a}{}\n", function.name, to_string(dtype),
                 std::ceil(worst.error * 100) / 100, worst.x,
                 function.binary != nullptr ? fmt::format(", {:a}", worst.y) : "");
      std::fflush(stdout);
      failed = failed || worst.error > kBound;
    };
    report(float32, function.sweep != nullptr
                        ? over_every_float32(function, stride)
                        : over_samples<float>(function, kSampledBlocks / stride));
    report(float64, over_samples<double>(function, kSampledBlocks / stride));
  }
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace jiffy::ulp

int main(int count, char** arguments) {
  try {
    return jiffy::ulp::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
