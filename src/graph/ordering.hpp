#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "graph/view.hpp"

namespace jiffy::graph {

/// The attributes of an argsort. Elements whose keys are equal stay in the order that they had.
struct Ordering {
  bool descending = false;
  /// Whether the result is the elements themselves, in place of their positions.
  bool gives_values = false;

  Attributes encode() const { return {descending ? 1 : 0, gives_values ? 1 : 0}; }
  static Ordering decode(Dims attributes) { return {attributes[0] != 0, attributes[1] != 0}; }
};

/// Calls `function` with a zero of an argsort's dtype, which is one of these four.
template <class Function>
void with_sorted_type(DType dtype, Function function) {
  if (dtype == float32) return function(float{});
  if (dtype == float64) return function(double{});
  return dtype == int32 ? function(std::int32_t{}) : function(std::int64_t{});
}

/// The integer that holds an element's bits, or its key.
template <class T>
using SortWord = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

/// Turns the bits of a `T`, or a vector of them, into keys that ascend as sorted elements do. Both
/// zeros have one key, and so have all NaNs, which is the greatest.
template <class T, class Words>
void turn_into_keys(Words& words, bool descending) {
  using Word = SortWord<T>;
  if constexpr (std::floating_point<T>) {
    constexpr int kSign = std::numeric_limits<Word>::digits;
    constexpr auto kInfinite = std::bit_cast<Word>(std::numeric_limits<T>::infinity());
    const Words size = words & std::numeric_limits<Word>::max();
    const Words is_nan = (kInfinite - size) >> kSign;
    const Words is_negative = words >> kSign;
    words = (((size ^ is_negative) - is_negative) & ~is_nan) | (is_nan & (kInfinite + 1));
  }
  words ^= Word{descending ? -1 : 0};
}

/// Undoes that, but for the sign of a zero and the bits of a NaN.
template <class T, class Words>
void turn_into_bits(Words& words, bool descending) {
  using Word = SortWord<T>;
  words ^= Word{descending ? -1 : 0};
  if constexpr (std::floating_point<T>) {
    const Words is_negative = words >> std::numeric_limits<Word>::digits;
    words =
        ((words ^ is_negative) - is_negative) | (is_negative & std::numeric_limits<Word>::min());
  }
}

template <class T>
SortWord<T> sort_key(SortWord<T> bits, bool descending) {
  turn_into_keys<T>(bits, descending);
  return bits;
}

}  // namespace jiffy::graph
