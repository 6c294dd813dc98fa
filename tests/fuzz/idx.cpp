#include "jiffy/io/idx.hpp"

#include "harness/input.hpp"

namespace fuzz = jiffy::fuzz;

// The reader takes plain files too, so gzip's checksum hides none of it.
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    jiffy::io::read_idx(fuzz::file_holding("input.idx", fuzz::text_of(data, size))).to_bytes();
  } catch (const jiffy::Error&) {
    return 0;
  }
  return 0;
}
