#include "jiffy/base/dtype.hpp"

namespace jiffy {

std::string to_string(DType dtype) {
  if (dtype == bool_) return "bool";
  if (dtype == bfloat16) return "bfloat16";
  const char* kind = "uint";
  if (is_floating(dtype)) kind = "float";
  if (is_signed_integer(dtype)) kind = "int";
  return kind + std::to_string(8 * size_of(dtype));
}

}  // namespace jiffy
