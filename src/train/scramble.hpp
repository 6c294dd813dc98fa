#pragma once

#include <cstdint>

namespace jiffy::train {

// SplitMix64 (Steele, Lea and Flood, 2014): scrambling a sum that grows by this gives random bits.
// Checkpoints depend on both, so neither may change.

inline constexpr std::uint64_t kGoldenGamma = 0x9E3779B97F4A7C15;

constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

}  // namespace jiffy::train
