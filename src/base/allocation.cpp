#include "jiffy/base/allocation.hpp"

#include "base/fail.hpp"

namespace jiffy::detail {

void fail_without_memory(std::size_t bytes) {
  fail(Error::Kind::memory,
       "out of memory: cannot allocate {} bytes; look for shapes that broadcast further than they "
       "were meant to, or work on smaller parts",
       bytes);
}

}  // namespace jiffy::detail
