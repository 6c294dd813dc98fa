#include "jiffy/plot/table.hpp"

#include <gmock/gmock.h>

#include <cstdint>
#include <limits>
#include <string>

#include "jiffy/base/error.hpp"

namespace jiffy::test {
namespace {

TEST(TextTable, NumbersGoRightAndWordsLeft) {
  const plot::Table table{
      .headers = {"name", "time", "note"},
      .rows = {{"native", "1.50 ms", "3 of them"}, {"cc", "-", "slow"}, {"reference", "125 s"}}};
  EXPECT_EQ(plot::to_text(table, {.unicode = false}),
            "name          time  note\n"
            "---------  -------  ---------\n"
            "native     1.50 ms  3 of them\n"
            "cc               -  slow\n"
            "reference    125 s\n");
}

TEST(TextTable, AlignmentCanBeChosenAndTheHeaderLeftOut) {
  const plot::Table table{.rows = {{"1", "a"}, {"100", "bcd"}},
                          .align = {plot::Align::left, plot::Align::right}};
  EXPECT_EQ(plot::to_text(table), "1      a\n100  bcd\n");
  EXPECT_EQ(plot::to_text(plot::Table()), "");
}

TEST(TextTable, ColumnsLineUpByDisplayWidth) {
  const plot::Table table{.headers = {"x", "n"},
                          .rows = {{"漢字", "1"}, {"e\u0301", "2"}, {"a\n\x1b", "3"}}};
  EXPECT_EQ(plot::to_text(table), "x     n\n────  ─\n漢字  1\ne\u0301     2\na??   3\n");
}

TEST(TextTable, ARowLongerThanTheHeadersIsRefused) {
  const plot::Table table{.headers = {"x"}, .rows = {{"1"}, {"2", "3", "4"}}};
  EXPECT_THAT([&] { plot::to_text(table); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("row 1 has 3 cells")));
}

TEST(Printable, KeepsTextAndReplacesControlsAndBrokenBytes) {
  EXPECT_EQ(plot::printable("é € 😀"), "é € 😀");
  EXPECT_EQ(plot::printable("\t\x7f\u009b\u202e\uffff"), "?????");
  // A lone continuation, an overlong slash, a surrogate, a code past U+10FFFF, and a cut-off euro.
  EXPECT_EQ(plot::printable("\x80 \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xff \xe2\x82"),
            "? ?? ??? ???? ? ??");
}

TEST(Quantities, DurationsHaveThreeDigits) {
  EXPECT_EQ(plot::format_duration(0), "0 s");
  EXPECT_EQ(plot::format_duration(850e-9), "850 ns");
  EXPECT_EQ(plot::format_duration(12.34e-6), "12.3 us");
  EXPECT_EQ(plot::format_duration(999.7e-6), "1.00 ms");
  EXPECT_EQ(plot::format_duration(9.999e-3), "10.0 ms");
  EXPECT_EQ(plot::format_duration(-1.5), "-1.50 s");
  EXPECT_EQ(plot::format_duration(4000), "4000 s");
  EXPECT_EQ(plot::format_duration(std::numeric_limits<double>::infinity()), "inf s");
}

TEST(Quantities, BytesGoByPowersOf1024) {
  EXPECT_EQ(plot::format_bytes(0), "0 B");
  EXPECT_EQ(plot::format_bytes(1023), "1023 B");
  EXPECT_EQ(plot::format_bytes(1536), "1.50 KiB");
  EXPECT_EQ(plot::format_bytes((1 << 20) - 1), "1.00 MiB");
  EXPECT_EQ(plot::format_bytes(std::numeric_limits<std::uint64_t>::max()), "16.0 EiB");
}

}  // namespace
}  // namespace jiffy::test
