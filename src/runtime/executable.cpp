#include "runtime/executable.hpp"

#include "base/fail.hpp"

namespace jiffy::runtime {

void fail_index(std::int64_t index, std::int64_t extent, const graph::Lookup& lookup) {
  if (lookup.narrows_to) {
    fail(Error::Kind::overflow, "the number {} does not fit in {}; convert the tensor with astype",
         index, *lookup.narrows_to);
  }
  if (lookup.width > 0) {
    fail(Error::Kind::index, "a slice of {} from index {} is out of range for an axis of extent {}",
         lookup.width, index, extent);
  }
  fail(Error::Kind::index,
       "index {} is out of range for an axis of extent {}; it must be from {} to {}", index, extent,
       lookup.wraps ? -extent : 0, extent - 1);
}

}  // namespace jiffy::runtime
