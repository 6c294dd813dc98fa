#include "base/os.hpp"

#include <unistd.h>

#include <algorithm>

namespace jiffy::os {

char** environment() { return environ; }

CacheSizes cache_sizes() {
  return {.level1_data = std::max(0L, sysconf(_SC_LEVEL1_DCACHE_SIZE)),
          .level2 = std::max(0L, sysconf(_SC_LEVEL2_CACHE_SIZE))};
}

}  // namespace jiffy::os
