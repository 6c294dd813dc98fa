#pragma once

#include <complex>
#include <cstdint>
#include <vector>

// How a transform of some length is done, on any back end.
//
// A length whose prime factors are all small takes a Stockham stage for each *radix*. Any other
// takes Bluestein's method, which turns it into a convolution of a longer length of the first kind.

namespace jiffy::fft {

/// A stage of this radix costs about as much as Bluestein's method.
inline constexpr std::int64_t kMaxRadix = 127;

/// Whether it has a prime factor above `kMaxRadix`.
bool needs_convolution(std::int64_t length);

/// Eights, fours, a two and odd primes, whose product is the length.
std::vector<std::int64_t> radices_of(std::int64_t length);

/// A length with small factors, in which Bluestein's convolution does not wrap around.
std::int64_t convolution_length(std::int64_t length);

/// `exp(-2 pi i * turns / length)`, for turns from 0. It is exact at each right angle.
std::complex<double> root_of_unity(std::int64_t turns, std::int64_t length);

}  // namespace jiffy::fft
