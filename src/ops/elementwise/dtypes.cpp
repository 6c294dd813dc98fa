#include "jiffy/ops/dtypes.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/half.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

int bit_count(DType dtype) { return 8 * static_cast<int>(size_of(dtype)); }

}  // namespace

FloatInfo finfo(DType dtype) {
  if (is_complex(dtype)) return finfo(real_dtype(dtype));
  if (!is_floating(dtype)) fail("finfo: {} is not a floating-point dtype; use iinfo", dtype);
  const FloatLayout layout = layout_of(dtype);
  const double eps = std::ldexp(1.0, -layout.fraction_bits);
  const double largest = std::ldexp(2 - eps, layout.bias());
  return {layout.width, eps, largest, -largest, std::ldexp(1.0, 1 - layout.bias()), dtype};
}

IntegerInfo iinfo(DType dtype) {
  if (!is_integer(dtype)) fail("iinfo: {} is not an integer dtype; use finfo for a float", dtype);
  const int unused = 64 - bit_count(dtype);
  if (is_unsigned_integer(dtype)) return {bit_count(dtype), UINT64_MAX >> unused, 0, dtype};
  return {bit_count(dtype), UINT64_MAX >> (unused + 1), INT64_MIN >> unused, dtype};
}

bool isdtype(DType dtype, const DTypeKind& kind) {
  if (const DType* other = std::get_if<DType>(&kind)) return dtype == *other;
  const std::string_view name = std::get<std::string_view>(kind);
  if (name == "bool") return dtype == bool_;
  if (name == "signed integer") return is_signed_integer(dtype);
  if (name == "unsigned integer") return is_unsigned_integer(dtype);
  if (name == "integral") return is_integer(dtype);
  if (name == "real floating") return is_floating(dtype);
  if (name == "complex floating") return is_complex(dtype);
  if (name == "numeric") return dtype != bool_;
  fail(
      "isdtype: '{}' is no kind of dtype; use 'bool', 'signed integer', 'unsigned integer', "
      "'integral', 'real floating', 'complex floating' or 'numeric'",
      name);
}

bool isdtype(DType dtype, std::initializer_list<DTypeKind> kinds) {
  // Counting looks at them all, so a misspelt kind is reported whatever the dtype.
  return std::ranges::count_if(kinds, [&](const auto& kind) { return isdtype(dtype, kind); }) > 0;
}

bool can_cast(DType from, DType to) {
  // These pairs have no promotion at all.
  if (from == uint64 && is_signed_integer(to)) return false;
  if (to == uint64 && is_signed_integer(from)) return false;
  return detail::promote("can_cast", {from, false}, {to, false}).dtype == to;
}

DType result_type(const std::vector<std::variant<DType, Tensor>>& operands) {
  if (operands.empty()) fail("result_type: there must be at least one tensor or dtype");
  std::vector<detail::Type> types;
  types.reserve(operands.size());
  for (const auto& operand : operands) {
    const DType* dtype = std::get_if<DType>(&operand);
    types.push_back(dtype != nullptr ? detail::Type{*dtype, false}
                                     : detail::type_of(std::get<Tensor>(operand)));
  }
  return detail::common_dtype("result_type", types);
}

Tensor detail::as_plain_number(const Tensor& x) {
  return weak_if(x.ndim() == 0 && (real_dtype(x.dtype()) == float64 || x.dtype() == int64), x);
}

}  // namespace jiffy
