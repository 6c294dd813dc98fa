#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "jiffy/base/dtype.hpp"

namespace jiffy {

/// One element of any real dtype, in the low bytes. Signed integers are sign-extended.
using Bits = std::uint64_t;

template <Element T>
constexpr Bits to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<std::uint64_t>(value);
  } else {
    return static_cast<Bits>(value);
  }
}

/// Ignores the bytes that `T` does not have.
template <Element T>
constexpr T from_bits(Bits bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else if constexpr (std::is_same_v<T, bool>) {
    return static_cast<std::uint8_t>(bits) != 0;
  } else {
    return static_cast<T>(bits);
  }
}

/// Calls `function` with a zero of the C++ type that holds a real dtype. A half type's bits are
/// held as a uint16.
template <class Function>
auto with_type(DType dtype, Function function) {
  switch (dtype) {
    case bool_: return function(bool{});
    case int8: return function(std::int8_t{});
    case int16: return function(std::int16_t{});
    case int32: return function(std::int32_t{});
    case int64: return function(std::int64_t{});
    case uint8: return function(std::uint8_t{});
    case float16:
    case bfloat16:
    case uint16: return function(std::uint16_t{});
    case uint32: return function(std::uint32_t{});
    case uint64: return function(std::uint64_t{});
    case float32: return function(float{});
    case float64:
    case complex64:
    case complex128: break;
  }
  return function(double{});
}

static_assert(std::endian::native == std::endian::little, "elements lie in the low bytes of Bits");

inline Bits load_bits(const void* source, DType dtype) {
  return with_type(dtype, [&]<class T>(T /*zero*/) {
    Bits bits = 0;
    std::memcpy(&bits, source, sizeof(T));
    return to_bits(from_bits<T>(bits));
  });
}

inline void store_bits(void* destination, Bits bits, DType dtype) {
  with_type(dtype, [&]<class T>(T /*zero*/) { std::memcpy(destination, &bits, sizeof(T)); });
}

/// Half types are only stored, moved and converted. Arithmetic on them is done in float32.
constexpr bool is_half(DType dtype) { return dtype == float16 || dtype == bfloat16; }
constexpr DType arithmetic_type(DType dtype) { return is_half(dtype) ? float32 : dtype; }

/// float64, or complex128 for a complex dtype.
constexpr DType widest_type(DType dtype) { return is_complex(dtype) ? complex128 : float64; }

/// `size_of`, signed for address arithmetic.
constexpr std::int64_t bytes_of(DType dtype) { return static_cast<std::int64_t>(size_of(dtype)); }

}  // namespace jiffy
