#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

/// A floating-point dtype's limits, or those of a complex one's parts.
struct FloatInfo {
  int bits = 0;
  /// The gap between 1 and the next number.
  double eps = 0;
  double max = 0;
  double min = 0;
  double smallest_normal = 0;
  DType dtype = float32;
};
FloatInfo finfo(DType dtype);

/// An integer dtype's limits.
struct IntegerInfo {
  int bits = 0;
  std::uint64_t max = 0;
  std::int64_t min = 0;
  DType dtype = int64;
};
IntegerInfo iinfo(DType dtype);

/// One dtype, or "bool", "signed integer", "unsigned integer", "integral", "real floating",
/// "complex floating" or "numeric".
using DTypeKind = std::variant<DType, std::string_view>;
bool isdtype(DType dtype, const DTypeKind& kind);
/// Whether it is of any of these kinds.
bool isdtype(DType dtype, std::initializer_list<DTypeKind> kinds);

/// Whether promoting the two gives `to`.
bool can_cast(DType from, DType to);

/// The dtype that tensors, plain numbers and dtypes promote to, whatever their order.
DType result_type(const std::vector<std::variant<DType, Tensor>>& operands);
template <class... Operands>
  requires(std::convertible_to<Operands, std::variant<DType, Tensor>> && ...)
DType result_type(const Operands&... operands) {
  return result_type(std::vector<std::variant<DType, Tensor>>{operands...});
}

namespace detail {

/// A float64, complex128 or int64 scalar as a plain number. Any other tensor is returned as it is.
Tensor as_plain_number(const Tensor& x);

}  // namespace detail
}  // namespace jiffy
