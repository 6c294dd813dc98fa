#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace jiffy {

/// The type of a tensor's elements.
enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
};
using enum DType;

/// The bytes that one element takes.
constexpr std::size_t size_of(DType dtype) {
  switch (dtype) {
    case bool_:
    case int8:
    case uint8: return 1;
    case int16:
    case uint16:
    case float16:
    case bfloat16: return 2;
    case int32:
    case uint32:
    case float32: return 4;
    case int64:
    case uint64:
    case float64: return 8;
  }
  return 0;
}

constexpr bool is_floating(DType dtype) { return dtype >= float16 && dtype <= float64; }
constexpr bool is_signed_integer(DType dtype) { return dtype >= int8 && dtype <= int64; }
constexpr bool is_unsigned_integer(DType dtype) { return dtype >= uint8 && dtype <= uint64; }
constexpr bool is_integer(DType dtype) {
  return is_signed_integer(dtype) || is_unsigned_integer(dtype);
}

/// NumPy's name for it: "float32", "bool".
std::string to_string(DType dtype);

/// A C++ type that has a dtype.
template <class T>
concept Element = std::is_arithmetic_v<T> && sizeof(T) <= 8;

/// The dtype of a C++ type.
template <Element T>
inline constexpr DType dtype_of = [] {
  if (std::same_as<std::remove_cv_t<T>, bool>) return bool_;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? float32 : float64;
  constexpr bool kSigned = std::is_signed_v<T>;
  if (sizeof(T) == 1) return kSigned ? int8 : uint8;
  if (sizeof(T) == 2) return kSigned ? int16 : uint16;
  if (sizeof(T) == 4) return kSigned ? int32 : uint32;
  return kSigned ? int64 : uint64;
}();

}  // namespace jiffy
