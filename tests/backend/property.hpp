#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <string>

#include "base/fail.hpp"
#include "support/backends.hpp"
#include "support/sanitizer.hpp"

namespace jiffy::test {

/// Checks a property, with the tests' seed unless RC_PARAMS gives another. A slow one may take
/// only one in so many of the usual cases.
inline void expect_always(const std::string& name, const std::function<void()>& property,
                          int one_in = 1) {
  const char* given = std::getenv("RC_PARAMS");
  const ScopedVariable settings(
      "RC_PARAMS", text("seed={} max_success={} {}", test_seed(), kSanitized ? 150 : 600,
                        given == nullptr ? "" : given));
  // RapidCheck reads its settings only once in a process, so they cannot hold each test's count.
  const auto turns = rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, one_in));
  int checked = 0;
  EXPECT_TRUE(rc::check(name, [&] {
    if (one_in > 1 && *turns != 0) return;
    ++checked;
    property();
  }));
  if (one_in > 1) std::cerr << checked << " of them were checked\n";
}

/// A seed is never shrunk, since a smaller one gives no simpler program.
inline rc::Gen<std::uint64_t> seeds() {
  return rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
}

}  // namespace jiffy::test
