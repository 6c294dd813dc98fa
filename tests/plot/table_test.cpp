#include "jiffy/plot/table.hpp"

#include <gmock/gmock.h>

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
  // NOLINTNEXTLINE(misc-misleading-bidirectional): that is what must not get through.
  EXPECT_EQ(plot::printable("\t\x7f\u009b\u202e\uffff"), "?????");
  // A lone continuation, an overlong slash, a surrogate, a code past U+10FFFF, and a cut-off euro.
  EXPECT_EQ(plot::printable("\x80 \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xff \xe2\x82"),
            "? ?? ??? ???? ? ??");
}

}  // namespace
}  // namespace jiffy::test
