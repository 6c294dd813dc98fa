// The logic that only macOS uses, run here.

#include <gmock/gmock.h>

#include <bit>
#include <charconv>
#include <cstdint>
#include <string>

#include "base/os/fallbacks.hpp"

namespace jiffy::test {
namespace {

TEST(FreeRanges, HandsOutAlignedPiecesAndJoinsThoseThatComeBack) {
  os::FreeRanges ranges(1024);
  EXPECT_EQ(ranges.take(1), 0);
  EXPECT_EQ(ranges.take(129), 128);
  EXPECT_EQ(ranges.take(128), 384);
  EXPECT_EQ(ranges.take(513), std::nullopt);
  EXPECT_EQ(ranges.take(512), 512);
  ranges.give_back(0, 1);
  ranges.give_back(384, 128);
  EXPECT_EQ(ranges.take(256), std::nullopt);
  ranges.give_back(128, 129);
  EXPECT_EQ(ranges.take(512), 0);
  ranges.give_back(512, 512);
  ranges.give_back(0, 512);
  EXPECT_EQ(ranges.take(1024), 0);
}

TEST(ReadDoubleWithStrtod, GivesWhatFromCharsGives) {
  for (const std::string text : {"",
                                 "-",
                                 ".",
                                 "0",
                                 "-0",
                                 "+1",
                                 " 1",
                                 "1 ",
                                 "1,5",
                                 "1.",
                                 ".5",
                                 "0.1",
                                 "1e",
                                 "1e+",
                                 "1E-3x",
                                 "0x10",
                                 "-0X1p3",
                                 "1e400",
                                 "-1e400",
                                 "1e-400",
                                 "0e999",
                                 "2.5e-310",
                                 "inf",
                                 "-Infinity",
                                 "9007199254740993",
                                 "1.7976931348623157e308",
                                 "0.30000000000000004441"}) {
    const char* const last = text.data() + text.size();
    double expected = 7;
    double found = 7;
    const auto [end, error] = std::from_chars(text.data(), last, expected);
    const auto [found_end, found_error] = os::read_double_with_strtod(text.data(), last, found);
    EXPECT_EQ(found_end - text.data(), end - text.data()) << text;
    EXPECT_EQ(found_error, error) << text;
    EXPECT_EQ(std::bit_cast<std::uint64_t>(found), std::bit_cast<std::uint64_t>(expected)) << text;
  }
}

}  // namespace
}  // namespace jiffy::test
