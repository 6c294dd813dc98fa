#include "runtime/executable.hpp"

#include "base/fail.hpp"

namespace jiffy::runtime {

std::int64_t checked_index(std::int64_t index, std::int64_t extent) {
  if (index < -extent || index >= extent) {
    fail("index {} is out of range for an axis of extent {}", index, extent);
  }
  return index < 0 ? index + extent : index;
}

}  // namespace jiffy::runtime
