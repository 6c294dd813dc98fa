#pragma once

// What differs between Linux and macOS. The rest of the library keeps to C++ and POSIX.

#include <cstdint>

namespace jiffy::os {

/// The `NAME=value` entries, ending with a null. It may be null itself.
char** environment();

/// Of one core. 0 where the system does not say.
struct CacheSizes {
  std::int64_t level1_data = 0;
  std::int64_t level2 = 0;
};
CacheSizes cache_sizes();

}  // namespace jiffy::os
