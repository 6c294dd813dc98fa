#include "arrays.hpp"

#include <stdexcept>

namespace bench {

std::string numbered(const char* prefix, std::size_t position) {
  return std::string(prefix) + "." + std::to_string(position);
}

const jf::Tensor& array_named(const Arrays& arrays, const std::string& name) {
  const auto found = arrays.find(name);
  if (found == arrays.end()) throw std::runtime_error("the data has no array named '" + name + "'");
  return found->second;
}

jf::Tensor dense_copy(const jf::Tensor& tensor) {
  return jf::from_bytes(tensor.to_bytes(), tensor.shape(), tensor.dtype());
}

}  // namespace bench
