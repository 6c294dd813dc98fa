#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

/// A loop, constants, and a call of a scalar function: 0 + 1 + ... + 6, a hundred times.
double early_total() {
  const ScopedOptions options({.backend = "native"});
  return sum(remainder(arange(700.0), 7)).item<double>();
}

// This program's objects come before the library's, and so are initialised first.
const double kEarlyTotal = usable_isas().empty() ? 2100 : early_total();

TEST(NativeStart, CompilesBeforeMain) { EXPECT_EQ(kEarlyTotal, 2100); }

}  // namespace
}  // namespace jiffy::test
