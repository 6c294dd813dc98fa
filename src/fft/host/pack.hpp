#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/word_vectors.hpp"

// Complex numbers in the compiler's vectors. Everything here is inlined into a function that
// `runtime::with_vectors` compiles for the right instructions.

#define JIFFY_INLINED __attribute__((always_inline))

namespace jiffy::fft {

/// Which of some neighbours in memory a lane holds. The first half of them lie in the even lanes,
/// because that order takes one shuffle to reach from interleaved parts.
template <class Integer>
constexpr Integer place_of(Integer lane, Integer lanes) {
  return lane / 2 + lane % 2 * lanes / 2;
}

/// `Lanes` complex numbers.
template <class T, std::size_t Lanes>
struct Pack {
  using Vector = typename runtime::WordVector<T, Lanes * sizeof(T)>::type;
  // NOLINTNEXTLINE(modernize-use-using): GCC ignores the attribute on a dependent alias.
  typedef T Unaligned
      __attribute__((vector_size(Lanes * sizeof(T)), aligned(sizeof(T)), may_alias));
  static constexpr auto kCount = static_cast<std::int64_t>(Lanes);
  static constexpr auto kEachLane = std::make_index_sequence<Lanes>();

  static constexpr std::size_t lane_of(std::size_t place) {
    return 2 * place < Lanes ? 2 * place : 2 * place - Lanes + 1;
  }

  /// Swaps each run of `Run` lanes at an odd place in `a` with the one before that place in `b`.
  template <std::size_t Run, std::size_t... Lane>
  JIFFY_INLINED static void exchange(Vector& a, Vector& b, std::index_sequence<Lane...> /*all*/) {
    const Vector first = __builtin_shufflevector(a, b, (Lane & Run ? Lanes + Lane - Run : Lane)...);
    b = __builtin_shufflevector(a, b, (Lane & Run ? Lanes + Lane : Lane + Run)...);
    a = first;
  }

  JIFFY_INLINED static void read(Vector& to, const void* from) {
    to = *static_cast<const Unaligned*>(from);
  }
  JIFFY_INLINED static void write(void* to, const Vector& from) {
    *static_cast<Unaligned*>(to) = from;
  }

  JIFFY_INLINED static Pack load(const std::complex<T>* from) {
    Pack z;
    read(z.real, from);
    read(z.imag, reinterpret_cast<const T*>(from) + Lanes);
    if constexpr (Lanes > 1) exchange<1>(z.real, z.imag, kEachLane);
    return z;
  }
  JIFFY_INLINED void store(std::complex<T>* to) const {
    Pack z = *this;
    if constexpr (Lanes > 1) exchange<1>(z.real, z.imag, kEachLane);
    write(to, z.real);
    write(reinterpret_cast<T*>(to) + Lanes, z.imag);
  }

  template <std::size_t... Lane>
  JIFFY_INLINED static Pack load_reals(const T* from, std::index_sequence<Lane...> /*all*/) {
    Vector reals;
    read(reals, from);
    return {__builtin_shufflevector(reals, reals, place_of(Lane, Lanes)...), Vector{}};
  }
  template <std::size_t... Place>
  JIFFY_INLINED void store_reals(T* to, std::index_sequence<Place...> /*all*/) const {
    write(to, __builtin_shufflevector(real, real, lane_of(Place)...));
  }

  /// The conjugates, in the reverse order.
  template <std::size_t... Lane>
  JIFFY_INLINED Pack mirrored(std::index_sequence<Lane...> /*all*/) const {
    return {__builtin_shufflevector(real, real, (Lanes - 1 - Lane)...),
            0 - __builtin_shufflevector(imag, imag, (Lanes - 1 - Lane)...)};
  }

  /// A forward transform between two of these is a backward one.
  JIFFY_INLINED Pack swapped_if(bool swaps) const {
    if (swaps) return {imag, real};
    return {real, imag};
  }

  JIFFY_INLINED Pack operator+(const Pack& z) const { return {real + z.real, imag + z.imag}; }
  JIFFY_INLINED Pack operator-(const Pack& z) const { return {real - z.real, imag - z.imag}; }
  JIFFY_INLINED Pack plus_i_times(const Pack& z) const { return {real - z.imag, imag + z.real}; }
  JIFFY_INLINED Pack less_i_times(const Pack& z) const { return {real + z.imag, imag - z.real}; }
  JIFFY_INLINED Pack operator*(T factor) const { return {real * factor, imag * factor}; }
  JIFFY_INLINED Pack operator*(const Pack& z) const {
    return {real * z.real - imag * z.imag, real * z.imag + imag * z.real};
  }
  JIFFY_INLINED Pack operator*(const std::complex<T>& z) const {
    return {real * z.real() - imag * z.imag(), real * z.imag() + imag * z.real()};
  }

  Vector real;
  Vector imag;
};

/// Calls `work(Z(), row, at)` for packs that cover `count` places in each row, which must fill one.
/// The last may overlap the one before it, so no place may be both read and written. `work` is
/// copied, so that the compiler knows that no store changes what it holds.
template <class Z, class Work>
JIFFY_INLINED inline void for_each_pack(std::int64_t rows, std::int64_t count, const Work work) {
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t at = 0; at < count; at += Z::kCount)
      work(Z(), row, std::min(at, count - Z::kCount));
  }
}

}  // namespace jiffy::fft
