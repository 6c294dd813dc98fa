#pragma once

#include <array>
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
  complex64,
  complex128,
};
using enum DType;

namespace detail {

struct DTypeTraits {
  const char* name;
  std::uint8_t size;
  /// Its place in promotion: bools, then integers, then floats, then complex numbers.
  std::uint8_t kind;
  /// That of its real part.
  DType real;
};

/// In the order of `DType`.
inline constexpr auto kDTypeTraits = std::to_array<DTypeTraits>({
    {"bool", 1, 0, bool_},
    {"int8", 1, 1, int8},
    {"int16", 2, 1, int16},
    {"int32", 4, 1, int32},
    {"int64", 8, 1, int64},
    {"uint8", 1, 1, uint8},
    {"uint16", 2, 1, uint16},
    {"uint32", 4, 1, uint32},
    {"uint64", 8, 1, uint64},
    {"float16", 2, 2, float16},
    {"bfloat16", 2, 2, bfloat16},
    {"float32", 4, 2, float32},
    {"float64", 8, 2, float64},
    {"complex64", 8, 3, float32},
    {"complex128", 16, 3, float64},
});

constexpr const DTypeTraits& traits_of(DType dtype) {
  return kDTypeTraits[static_cast<std::size_t>(dtype)];
}

}  // namespace detail

/// The bytes that one element takes.
constexpr std::size_t size_of(DType dtype) { return detail::traits_of(dtype).size; }

/// Whether it is a real floating-point dtype.
constexpr bool is_floating(DType dtype) { return dtype >= float16 && dtype <= float64; }
constexpr bool is_complex(DType dtype) { return dtype >= complex64; }
/// Whether it is floating-point or complex. These are the dtypes that have derivatives.
constexpr bool is_inexact(DType dtype) { return dtype >= float16; }
constexpr bool is_signed_integer(DType dtype) { return dtype >= int8 && dtype <= int64; }
constexpr bool is_unsigned_integer(DType dtype) { return dtype >= uint8 && dtype <= uint64; }
constexpr bool is_integer(DType dtype) {
  return is_signed_integer(dtype) || is_unsigned_integer(dtype);
}

/// The dtype of a complex one's parts. Any other is its own.
constexpr DType real_dtype(DType dtype) { return detail::traits_of(dtype).real; }
/// complex128 for float64 and for itself, and complex64 for any other.
constexpr DType complex_dtype(DType dtype) {
  return real_dtype(dtype) == float64 ? complex128 : complex64;
}

/// NumPy's name for it: "float32", "bool".
std::string to_string(DType dtype);

/// `std::complex` of a float or a double. It is told by its members, which spares other programs
/// the time that its header takes to compile.
template <class T>
concept ComplexElement = requires(const T& z) {
  requires std::is_floating_point_v<typename T::value_type>;
  requires sizeof(T) == 2 * sizeof(typename T::value_type) && sizeof(T) <= 16;
  { z.real() + z.imag() } -> std::same_as<typename T::value_type>;
};

/// A C++ type that has a dtype.
template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || ComplexElement<T>;

/// The dtype of a C++ type.
template <Element T>
inline constexpr DType dtype_of = [] {
  if (ComplexElement<T>) return sizeof(T) == 8 ? complex64 : complex128;
  if (std::same_as<std::remove_cv_t<T>, bool>) return bool_;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? float32 : float64;
  constexpr bool kSigned = std::is_signed_v<T>;
  if (sizeof(T) == 1) return kSigned ? int8 : uint8;
  if (sizeof(T) == 2) return kSigned ? int16 : uint16;
  if (sizeof(T) == 4) return kSigned ? int32 : uint32;
  return kSigned ? int64 : uint64;
}();

}  // namespace jiffy
