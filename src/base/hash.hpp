#pragma once

#include <bit>
#include <cstdint>

namespace jiffy {

/// Folds one more word into a hash. Quick, and not meant to withstand chosen inputs.
template <class Word>
constexpr std::uint64_t mix(std::uint64_t hash, Word word) {
  return std::rotl((hash ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15, 29) + 1;
}

template <class Range>
constexpr std::uint64_t mix_all(std::uint64_t hash, const Range& words) {
  for (const auto word : words) hash = mix(hash, word);
  return hash;
}

}  // namespace jiffy
