#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace jiffy::graph {

/// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011). `Word` is a 32-bit unsigned
/// integer, or a value in a kernel that stands for one.
template <class Word>
std::pair<Word, Word> threefry(Word key0, Word key1, Word x0, Word x1) {
  constexpr std::array<std::uint32_t, 8> kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::array<Word, 3> keys = {key0, key1, key0 ^ key1 ^ std::uint32_t{0x1bd11bda}};
  x0 = x0 + keys[0];
  x1 = x1 + keys[1];
  for (std::uint32_t round = 0; round < 20; ++round) {
    const std::uint32_t rotation = kRotations[round % 8];
    x0 = x0 + x1;
    x1 = ((x1 << rotation) | (x1 >> (32 - rotation))) ^ x0;
    if (round % 4 == 3) {
      const std::uint32_t injection = round / 4 + 1;
      x0 = x0 + keys[injection % 3];
      x1 = x1 + (keys[(injection + 1) % 3] + injection);
    }
  }
  return {x0, x1};
}

}  // namespace jiffy::graph
