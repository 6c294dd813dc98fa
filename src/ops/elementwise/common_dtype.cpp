#include "ops/elementwise/common_dtype.hpp"

#include <algorithm>
#include <utility>

namespace jiffy::detail {

DType common_dtype(const char* operation, std::span<const Type> types) {
  // Promotion is not associative: a plain fraction and an integer make float32 before a float16 is
  // seen, and uint64 and int8 fail before a float is. So it starts from a float, where there is
  // one.
  Type common = std::ranges::min(
      types, {}, [](Type type) { return std::pair(!is_inexact(type.dtype), type.weak); });
  for (const Type type : types) common = promote(operation, common, type);
  return settle(common);
}

DType common_dtype(const char* operation, std::span<const Tensor> tensors) {
  SmallVector<Type, 8> types;
  for (const Tensor& tensor : tensors) types.push_back(type_of(tensor));
  return common_dtype(operation, types);
}

}  // namespace jiffy::detail
