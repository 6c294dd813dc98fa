#include "runtime/executable.hpp"

#include "base/fail.hpp"

namespace jiffy::runtime {

void fail_index(std::int64_t index, std::int64_t lowest, std::int64_t extent) {
  fail("index {} is out of range for an axis of extent {}; it must be from {} to {}", index, extent,
       lowest, extent - 1);
}

}  // namespace jiffy::runtime
