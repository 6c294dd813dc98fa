#include "runtime/executable.hpp"

#include "base/fail.hpp"

namespace jiffy::runtime {

void fail_index(std::int64_t index, const graph::Check& check) {
  if (!check.message.empty()) fail(check.kind, check.message.c_str(), index);
  if (check.width > 0) {
    fail(Error::Kind::index, "a slice of {} from index {} is out of range for an axis of extent {}",
         check.width, index, check.extent);
  }
  fail(Error::Kind::index,
       "index {} is out of range for an axis of extent {}; it must be from {} to {}", index,
       check.extent, check.wraps ? -check.extent : 0, check.extent - 1);
}

}  // namespace jiffy::runtime
