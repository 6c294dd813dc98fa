#include "fft/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace jiffy::fft {

bool needs_convolution(std::int64_t length) {
  for (std::int64_t factor = 2; factor <= kMaxRadix && length > kMaxRadix; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > kMaxRadix;
}

std::vector<std::int64_t> radices_of(std::int64_t length) {
  std::vector<std::int64_t> radices;
  while (length > 1) {
    // Of a last sixteen, two fours cost less than an eight and a two.
    std::int64_t radix = length % 8 == 0 && length % 32 != 16 ? 8 : length % 4 == 0 ? 4 : 2;
    while (length % radix != 0) ++radix;
    length /= radices.emplace_back(radix);
  }
  return radices;
}

std::int64_t convolution_length(std::int64_t length) {
  // So that it has two factors which each fill whole vectors.
  constexpr std::int64_t kUnit = 64;
  // The chirp is even, so its two ends can share a place.
  const std::int64_t least = 2 * length - 2;
  auto best = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  for (std::int64_t fives = kUnit; fives < best; fives *= 5) {
    for (std::int64_t threes = fives; threes < best; threes *= 3) {
      std::int64_t twos = threes;
      while (twos < least) twos *= 2;
      best = std::min(best, twos);
    }
  }
  return best;
}

std::complex<double> root_of_unity(std::int64_t turns, std::int64_t length) {
  // The nearest right angle is taken out in integers, so only a small angle is rounded.
  const std::int64_t quarters = (8 * (turns % length) + length) / (2 * length);
  const auto rest = static_cast<double>(4 * (turns % length) - quarters * length);
  const double angle = std::numbers::pi / 2 * rest / static_cast<double>(length);
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  switch (quarters % 4) {
    case 0: return {cosine, 0 - sine};
    case 1: return {0 - sine, -cosine};
    case 2: return {-cosine, sine};
    default: return {sine, cosine};
  }
}

}  // namespace jiffy::fft
