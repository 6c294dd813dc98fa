#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

// Vectors of integers, in the compiler's own notation, so that one source serves every CPU. They
// are passed only by reference, since how they are passed by value depends on the instruction set.

namespace jiffy::runtime {

template <class Word, std::size_t Bytes>
struct WordVector {
  // NOLINTNEXTLINE(modernize-use-using): GCC ignores the attribute on a dependent alias.
  typedef Word type __attribute__((vector_size(Bytes)));
};

template <std::size_t Bytes>
using VectorBytes = std::integral_constant<std::size_t, Bytes>;

/// 16, 32 or 64.
inline std::size_t widest_vector_bytes() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return 64;
  if (__builtin_cpu_supports("avx2")) return 32;
#endif
  return 16;
}

#if defined(__x86_64__)
template <class Work>
[[gnu::target("avx512f"), gnu::flatten]] void with_avx512(const Work& work) {
  work(VectorBytes<64>());
}

template <class Work>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Work& work) {
  work(VectorBytes<32>());
}
#endif

/// Calls `work(VectorBytes<bytes>())`, compiled for the instructions that have such vectors.
template <class Work>
void with_vectors([[maybe_unused]] std::size_t bytes, const Work& work) {
#if defined(__x86_64__)
  if (bytes == 64) return with_avx512(work);
  if (bytes == 32) return with_avx2(work);
#endif
  work(VectorBytes<16>());
}

/// Of two words, or lane by lane of two vectors.
template <class Words>
[[gnu::always_inline]] inline void lower_to(Words& least, const Words& other) {
  least = other < least ? other : least;
}

template <class Words>
[[gnu::always_inline]] inline void raise_to(Words& most, const Words& other) {
  most = other > most ? other : most;
}

/// Lowers each lane to the least of itself and the others, if `Distance` is half their number.
template <std::size_t Distance, class Vector, std::size_t... Lane>
[[gnu::always_inline]] inline void spread_least(Vector& words, std::index_sequence<Lane...> lanes) {
  const Vector others = __builtin_shufflevector(words, words, (Lane ^ Distance)...);
  lower_to(words, others);
  if constexpr (Distance > 1) spread_least<Distance / 2>(words, lanes);
}

}  // namespace jiffy::runtime
