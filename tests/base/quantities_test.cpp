#include "jiffy/base/quantities.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>

namespace jiffy::test {
namespace {

TEST(Quantities, DurationsHaveThreeDigits) {
  EXPECT_EQ(format_duration(0), "0 s");
  EXPECT_EQ(format_duration(850e-9), "850 ns");
  EXPECT_EQ(format_duration(12.34e-6), "12.3 us");
  EXPECT_EQ(format_duration(999.7e-6), "1.00 ms");
  EXPECT_EQ(format_duration(9.999e-3), "10.0 ms");
  EXPECT_EQ(format_duration(-1.5), "-1.50 s");
  EXPECT_EQ(format_duration(4000), "4000 s");
  EXPECT_EQ(format_duration(std::numeric_limits<double>::infinity()), "inf s");
}

TEST(Quantities, BytesGoByPowersOf1024) {
  EXPECT_EQ(format_bytes(0), "0 B");
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(1536), "1.50 KiB");
  EXPECT_EQ(format_bytes((1 << 20) - 1), "1.00 MiB");
  EXPECT_EQ(format_bytes(std::numeric_limits<std::int64_t>::max()), "8.00 EiB");
}

}  // namespace
}  // namespace jiffy::test
