#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace jiffy::test {

/// What the random tests and the samples start from. `./dev` takes it from the commit.
inline std::uint32_t test_seed() {
  const char* given = std::getenv("JIFFY_TEST_SEED");
  return given == nullptr ? 1 : static_cast<std::uint32_t>(std::stoul(given));
}

}  // namespace jiffy::test
