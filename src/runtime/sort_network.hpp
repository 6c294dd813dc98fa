#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <utility>

#include "runtime/word_vectors.hpp"

namespace jiffy::runtime {

/// Batcher's bitonic sort of a few vectors, in registers. While it works, element `i` lies in lane
/// `i / Rows` of row `i % Rows`: most comparisons are between near elements, and so of whole rows.
template <class Word, std::size_t Bytes, std::size_t Rows>
class SortNetwork {
 public:
  static constexpr std::size_t kLanes = Bytes / sizeof(Word);
  static constexpr std::size_t kSize = Rows * kLanes;

  /// Both have `kSize` words, and may be the same.
  [[gnu::always_inline]] static void sort(const Word* from, Word* to) {
    Block rows;
#pragma GCC unroll 16
    for (std::size_t row = 0; row < Rows; ++row)
      std::memcpy(&rows[row], from + row * kLanes, Bytes);
    sort_runs<kSize>(rows);
#pragma GCC unroll 4
    for (std::size_t done = 1; done < Rows; done *= 2) interleave(rows, Lanes());
#pragma GCC unroll 16
    for (std::size_t row = 0; row < Rows; ++row) std::memcpy(to + row * kLanes, &rows[row], Bytes);
  }

 private:
  using Vector = typename WordVector<Word, Bytes>::type;
  using Block = std::array<Vector, Rows>;
  using Lanes = std::make_index_sequence<kLanes>;

  template <std::size_t Length>
  [[gnu::always_inline]] static void sort_runs(Block& rows) {
    if constexpr (Length > 1) {
      sort_runs<Length / 2>(rows);
      exchange<Length - 1>(rows, Lanes());
      clean<Length / 4>(rows);
    }
  }

  template <std::size_t Distance>
  [[gnu::always_inline]] static void clean(Block& rows) {
    if constexpr (Distance > 0) {
      exchange<Distance>(rows, Lanes());
      clean<Distance / 2>(rows);
    }
  }

  /// Puts each element `i` in order with element `i ^ Flip`.
  template <std::size_t Flip, std::size_t... Lane>
  [[gnu::always_inline]] static void exchange(Block& rows, std::index_sequence<Lane...> /*all*/) {
    constexpr std::size_t kAcross = Flip / Rows;
    constexpr std::size_t kLater = std::bit_floor(kAcross);
#pragma GCC unroll 16
    for (std::size_t row = 0; row < Rows; ++row) {
      const std::size_t partner = row ^ (Flip % Rows);
      if (partner < row) continue;
      const Vector other =
          __builtin_shufflevector(rows[partner], rows[partner], (Lane ^ kAcross)...);
      Vector low = rows[row];
      Vector high = low;
      lower_to(low, other);
      raise_to(high, other);
      rows[partner] = __builtin_shufflevector(
          high, low, ((Lane ^ kAcross) + ((Lane ^ kAcross) & kLater ? kLanes : 0))...);
      rows[row] = __builtin_shufflevector(low, high, (Lane + (Lane & kLater ? kLanes : 0))...);
    }
  }

  /// Shuffles the two halves together, as cards are. Once for each bit of `Rows`, that transposes.
  template <std::size_t... Lane>
  [[gnu::always_inline]] static void interleave(Block& rows, std::index_sequence<Lane...> /*all*/) {
    Block mixed;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < Rows / 2; ++row) {
      const Vector& a = rows[row];
      const Vector& b = rows[row + Rows / 2];
      mixed[2 * row] = __builtin_shufflevector(a, b, (Lane / 2 + Lane % 2 * kLanes)...);
      mixed[2 * row + 1] =
          __builtin_shufflevector(a, b, ((kLanes + Lane) / 2 + Lane % 2 * kLanes)...);
    }
#pragma GCC unroll 16
    for (std::size_t row = 0; row < Rows; ++row) rows[row] = mixed[row];
  }
};

}  // namespace jiffy::runtime
