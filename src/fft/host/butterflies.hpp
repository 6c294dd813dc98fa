#pragma once

#include <array>
#include <numbers>

#include "fft/host/lines.hpp"
#include "fft/host/pack.hpp"
#include "fft/plan.hpp"

// Stockham's stages on a buffer of packs. A stage sees its input as [radix, rest, inner] and its
// output as [rest, radix, inner], where `inner` is the product of the earlier radices. So the last
// one leaves the results in order.

namespace jiffy::fft {

/// One transform of a radix, whose results are turned by the powers of a root.
template <class T, std::size_t Lanes, bool IsTurned>
struct Butterfly {
  using Z = Pack<T, Lanes>;

  JIFFY_INLINED const Z& term(std::int64_t at) const { return from[at * spacing]; }
  JIFFY_INLINED void put(std::int64_t at, const Z& z) const {
    Z& result = to[at * inner];
    if (IsTurned && at > 0) {
      result = z * roots[at * turns];
    } else {
      result = {z.real, z.imag};
    }
  }

  /// The transform of four terms. An array of its results would be kept in memory.
  struct Four {
    JIFFY_INLINED Four(const Z& a, const Z& b, const Z& c, const Z& d)
        : zero((a + c) + (b + d)),
          one((a - c).less_i_times(b - d)),
          two((a + c) - (b + d)),
          three((a - c).plus_i_times(b - d)) {}

    Z zero;
    Z one;
    Z two;
    Z three;
  };

  JIFFY_INLINED void two() const {
    const Z a = term(0);
    const Z b = term(1);
    put(0, a + b);
    put(1, a - b);
  }

  JIFFY_INLINED void four() const {
    const Four results(term(0), term(1), term(2), term(3));
    put(0, results.zero);
    put(1, results.one);
    put(2, results.two);
    put(3, results.three);
  }

  JIFFY_INLINED void eight() const {
    constexpr T kDiagonal = std::numbers::sqrt2_v<T> / 2;
    const Four even(term(0), term(2), term(4), term(6));
    const Four odd(term(1), term(3), term(5), term(7));
    const Z first = odd.one.less_i_times(odd.one) * kDiagonal;
    const Z third = odd.three.plus_i_times(odd.three) * kDiagonal;
    put(0, even.zero + odd.zero);
    put(4, even.zero - odd.zero);
    put(1, even.one + first);
    put(5, even.one - first);
    put(2, even.two.less_i_times(odd.two));
    put(6, even.two.plus_i_times(odd.two));
    put(3, even.three - third);
    put(7, even.three + third);
  }

  /// Terms that mirror each other share their products, and so do results.
  template <std::int64_t MaxRadix>
  JIFFY_INLINED void odd(std::int64_t radix) const {
    std::array<Z, MaxRadix / 2> sums;
    std::array<Z, MaxRadix / 2> differences;
    const Z first = term(0);
    Z total = first;
#pragma GCC unroll 3
    for (std::int64_t at = 1; 2 * at < radix; ++at) {
      const auto place = static_cast<std::size_t>(at - 1);
      sums[place] = term(at) + term(radix - at);
      differences[place] = term(at) - term(radix - at);
      total = total + sums[place];
    }
    put(0, total);
    const auto put_pair = [&](std::int64_t result) JIFFY_INLINED {
      Z along = first + sums[0] * roots[result * spacing].real();
      Z across = differences[0] * roots[result * spacing].imag();
      std::int64_t power = result;
      const auto pairs = static_cast<std::size_t>(radix / 2);
#pragma GCC unroll 2
      for (std::size_t place = 1; place < pairs; ++place) {
        power += power + result < radix ? result : result - radix;
        along = along + sums[place] * roots[power * spacing].real();
        across = across + differences[place] * roots[power * spacing].imag();
      }
      put(result, along.plus_i_times(across));
      put(radix - result, along.less_i_times(across));
    };
    if constexpr (MaxRadix == kMaxRadix) {
      for (std::int64_t result = 1; 2 * result < radix; ++result) put_pair(result);
    } else {
#pragma GCC unroll 3
      for (std::int64_t result = 1; 2 * result < MaxRadix; ++result) put_pair(result);
    }
  }

  /// A `Radix` of 0 stands for any odd one.
  template <std::int64_t Radix>
  JIFFY_INLINED void run(std::int64_t radix) const {
    if constexpr (Radix == 2) two();
    if constexpr (Radix == 4) four();
    if constexpr (Radix == 8) eight();
    if constexpr (Radix % 2 == 1) odd<Radix>(Radix);
    if constexpr (Radix == 0) odd<kMaxRadix>(radix);
  }

  const Z* from;
  Z* to;
  const std::complex<T>* roots;
  std::int64_t spacing;
  std::int64_t inner;
  std::int64_t turns;
};

template <std::int64_t Radix, class T, std::size_t Lanes>
JIFFY_INLINED inline void run_stage(const Stages<T>& stages, std::int64_t radix, std::int64_t inner,
                                    const Pack<T, Lanes>* from, Pack<T, Lanes>* to) {
  const std::int64_t spacing = stages.length() / (Radix == 0 ? radix : Radix);
  const std::complex<T>* roots = stages.roots.data();
  for (std::int64_t at = 0; at < inner; ++at)
    Butterfly<T, Lanes, false>{from + at, to + at, roots, spacing, inner, 0}.template run<Radix>(
        radix);
  for (std::int64_t turns = inner; turns < spacing; turns += inner) {
    for (std::int64_t at = 0; at < inner; ++at) {
      Butterfly<T, Lanes, true>{
          from + turns + at, to + turns * radix + at, roots, spacing, inner, turns}
          .template run<Radix>(radix);
    }
  }
}

/// Returns the buffer that holds the results.
template <class T, std::size_t Lanes>
JIFFY_INLINED inline Pack<T, Lanes>* run_stages(const Stages<T>& stages, Pack<T, Lanes>* values,
                                                Pack<T, Lanes>* spare) {
  std::int64_t inner = 1;
  for (const std::int64_t radix : stages.radices) {
    switch (radix) {
      case 2: run_stage<2>(stages, radix, inner, values, spare); break;
      case 3: run_stage<3>(stages, radix, inner, values, spare); break;
      case 4: run_stage<4>(stages, radix, inner, values, spare); break;
      case 5: run_stage<5>(stages, radix, inner, values, spare); break;
      case 8: run_stage<8>(stages, radix, inner, values, spare); break;
      default: run_stage<0>(stages, radix, inner, values, spare); break;
    }
    std::swap(values, spare);
    inner *= radix;
  }
  return values;
}

}  // namespace jiffy::fft
