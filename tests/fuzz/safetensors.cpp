#include "harness/input.hpp"

namespace fuzz = jiffy::fuzz;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::read_tensors(fuzz::file_holding("input.safetensors", fuzz::text_of(data, size)));
  return 0;
}
