#include "backend/native/helper.hpp"

namespace jiffy::native {

void call_on_lanes(std::array<Constant, 3>* vectors, graph::ScalarFunction function,
                   std::size_t count, std::size_t operand_bytes, std::size_t result_bytes) {
  const DType operand = operand_bytes == 8 ? uint64 : uint32;
  const DType result = result_bytes == 8 ? uint64 : uint32;
  auto& [a, b, c] = *vectors;
  Constant results;
  Bits value = 0;
  for (std::size_t lane = 0; lane * result_bytes < kMaxVectorBytes; ++lane) {
    const std::size_t at = lane * operand_bytes;
    if (lane < count) {
      value = function(load_bits(&a[at], operand), load_bits(&b[at], operand),
                       load_bits(&c[at], operand));
    }
    store_bits(&results[lane * result_bytes], value, result);
  }
  a = results;
}

void patch_lanes(std::array<Constant, 3>* vectors, graph::ScalarFunction function,
                 std::size_t count, std::size_t bytes, unsigned mask) {
  const DType word = bytes == 8 ? uint64 : uint32;
  auto& [values, operands, unused] = *vectors;
  Bits value = 0;
  for (std::size_t at = 0; at < kMaxVectorBytes; at += bytes, mask >>= 1) {
    if (at < count * bytes) {
      value = load_bits(&values[at], word);
      if ((mask & 1) != 0) value = function(load_bits(&operands[at], word), value, 0);
    }
    store_bits(&values[at], value, word);
  }
}

void serve_procedure(std::array<Constant, 3>* /*vectors*/, runtime::Host* host) {
  host->serve(*host);
}

}  // namespace jiffy::native
