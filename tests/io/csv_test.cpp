// Encodings, delimiters, headers, rows, options and limits.

#include "jiffy/io/csv.hpp"

#include <gmock/gmock.h>

#include <string>

#include "io/tables.hpp"

namespace jiffy::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsNan;

std::string as_utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(Csv, ReadsAFileAsASpreadsheetSavesIt) {
  const io::Table table = table_of("\xEF\xBB\xBFx,c\r\n1,\"a,b\"\r\n,d");
  ASSERT_EQ(table.columns.size(), 2);
  EXPECT_EQ(table.columns[0].name, "x");
  EXPECT_EQ(table.columns[1].name, "c");
  EXPECT_THAT(table.columns[0].values.to_vector<double>(), ElementsAre(1, IsNan()));
  EXPECT_THAT(table.columns[1].categories, ElementsAre("a,b", "d"));
  EXPECT_THAT(table.columns[1].values.to_vector<int>(), ElementsAre(0, 1));
  EXPECT_THAT(table.notes, IsEmpty());
}

TEST(Csv, LayoutDoesNotChangeTheValues) {
  for (const char* contents : {
           "x,c\n1.5,a\n2,b\n",
           "x,c\r1.5,a\r2,b\r",
           "x,c\r\r\n1.5,a\r\r\n2,b\r\r\n\x1A",
           "x\tc\n1.5\ta\n2\tb",
           "x;c\n1,5;a\n2;b",
           "x|c\n1.5|a\n2|b",
           "sep=;\nx;c\n1,5;a\n2;b",
           "x,c,\n1.5,a,\n2,b,\n",
           "x,c\n1.5,a,\n2,b,\n",
           "x,c,,\n1.5,a\n2,b,\n",
           ",,\n,x,c\n,1.5,a\n,2,b\n",
           "\n x , c \n1.5, a\n\n,\n 2 ,b\u00A0\n\n",
           "\"x\", \"c\"\n\"1.5\",\"a\"\n\" 2\",\"b\" \n",
           "Survey\nx,c\n1.5,a\n2,b\n",
           "Survey,\n,\nx,c\n1.5,a\n2,b\n",
           "Survey, May\n\nx,c\n1.5,a\n2,b\n",
           "Survey, May, 2020\nx;c\n1,5;a\n2;b\n",
           "# Made: today\n# By: me, you\nx,c\n1.5,a\n2,b\n",
           "x,c\nmm,\n1.5,a\n2,b\n",
           "c,x\na,1.5\nb,2\nTotal,3.5\n",
           "x,c\n1.5,a\n2,b\n\nSource: a survey\n",
       }) {
    SCOPED_TRACE(contents);
    const io::Table table = table_of(contents);
    ASSERT_EQ(table.columns.size(), 2);
    EXPECT_THAT(table.at("x").values.to_vector<double>(), ElementsAre(1.5, 2));
    EXPECT_THAT(table.at("c").categories, ElementsAre("a", "b"));
  }
}

TEST(Csv, WhatIsLeftOutIsNoted) {
  const io::Table table = table_of("Sizes,,\nc,x,y\n,mm,[g]\na,1,2\n,,\nb,3,4\nTotal,4,6\n");
  EXPECT_THAT(table.lines, ElementsAre(4, 6));
  EXPECT_THAT(
      table.notes,
      ElementsAre(HasSubstr("line 2 is read as the header"), HasSubstr("line 3 is read as units"),
                  HasSubstr("first on line 5"), HasSubstr("line 7 ('Total') is left")));
}

TEST(Csv, RowsThatOnlyLookLikeAFooterAreKept) {
  EXPECT_THAT(x_of("c,x\na,1\nb,2\nTotal,3\nc,4\nTotal,5\n"), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_THAT(x_of("c,x,d\na,1,u\nb,2,v\nTotal,3,w\n"), ElementsAre(1, 2, 3));
  EXPECT_THAT(x_of("c,x,y\na,1,2\nb,,\n"), ElementsAre(1, IsNan()));
  EXPECT_THAT(x_of("c,x,y\na,1,2\n\nb,,\nc,3,4\n"), ElementsAre(1, IsNan(), 3));
}

TEST(Csv, ARowOfMissingValuesIsARowAndAnEmptyOneIsNot) {
  EXPECT_THAT(table_of("x,y\n1,2\nNA,\n,\n\n3,4\n").lines, ElementsAre(2, 3, 6));
  EXPECT_THAT(table_of("x,y\n1,2\n,3\n", {.usecols = {"x"}}).lines, ElementsAre(2, 3));
}

TEST(Csv, InOneColumnEmptyQuotesAreAMissingValueAnywhere) {
  EXPECT_THAT(x_of("x\n1\n2\n\"\"\n3\n\"\"\n"), ElementsAre(1, 2, IsNan(), 3, IsNan()));
}

TEST(Csv, InOneColumnAnEmptyLineAboveARowIsAMissingValue) {
  EXPECT_THAT(x_of("x\n\n1\n\n2\n\n\n"), ElementsAre(IsNan(), 1, IsNan(), 2));
  EXPECT_THAT(table_of("x\n\n1\n\n2\n\n\n").lines, ElementsAre(2, 3, 4, 5));
  EXPECT_THAT(x_of("x\n1\n\"\"\n"), ElementsAre(1, IsNan()));
}

TEST(Csv, OneColumnMayHoldCommas) {
  EXPECT_THAT(x_of("x\n1,5\n2,25\n"), ElementsAre(1.5, 2.25));
  EXPECT_THAT(table_of("c\na;b\nd\ne\nf\n").columns[0].categories,
              ElementsAre("a;b", "d", "e", "f"));
}

TEST(Csv, ListsInCellsDoNotPassForTheDelimiter) {
  EXPECT_THAT(x_of("x,tags\n1,a;b\n2,c;d\n"), ElementsAre(1, 2));
  expect_csv_refused("name;city, state\nAnn;Austin, TX\n", "separated by ',' or by ';'",
                     CsvOption::delimiter);
  EXPECT_THAT(x_of("x,\"a;b\"\n1,\"c;d\"\n"), ElementsAre(1));
  expect_csv_refused("a, b;c\n1,5;d\n", "separated by ',' or by ';'", CsvOption::delimiter);
  EXPECT_THAT(x_of("x;size, cm\n1;2,5\n2;3,5\n"), ElementsAre(1, 2));
  expect_csv_refused("x,tags\n1,a;b\n2,c;d,\n3,e;f\n4,g;h\n", "line 3, column 3",
                     CsvOption::delimiter);
}

TEST(Csv, QuotesHoldQuotesAndLineBreaks) {
  const io::Table table = table_of("c\n\"say \"\"hi\"\"\"\n\"two\r\nlines\"\n5\" pipe\n");
  EXPECT_THAT(table.columns[0].categories, ElementsAre("say \"hi\"", "two\nlines", "5\" pipe"));
  EXPECT_THAT(table.lines, ElementsAre(2, 3, 5));
  EXPECT_THAT(table_of("x\tc\n1\t\"Hi\" I said\n").at("c").categories,
              ElementsAre("\"Hi\" I said"));
}

TEST(Csv, AByteOrderMarkNamesTheEncoding) {
  EXPECT_EQ(table_of("\uFEFFc\né\n", {.encoding = "windows-1252"}).at("c").categories[0], "é");
  for (const std::string& contents :
       {"x,c\n€5,café\n"s, as_utf16(u"\uFEFFx\tc\n€5\tcafé\n", false),
        as_utf16(u"\uFEFFx,c\n€5,café\n", true), gzipped(Scratch(), "x,c\n€5,café\n", 1)}) {
    const io::Table table = table_of(contents);
    EXPECT_EQ(table.at("x").unit, "€");
    EXPECT_THAT(table.at("c").categories, ElementsAre("café"));
  }
}

TEST(Csv, NoOtherEncodingIsGuessed) {
  const std::string lodz = "c\n\xA3\xF3\x64\x9F\n";
  expect_csv_refused(lodz, "line 2, column 1: the text is not UTF-8", CsvOption::encoding);
  expect_csv_refused("c\ncaf\xE9\n", "usually need \"windows-1252\"", CsvOption::encoding);
  EXPECT_THAT(table_of(lodz, {.encoding = "windows-1250"}).at("c").categories, ElementsAre("Łódź"));
  const std::string wide = as_utf16(u"c\ncafé\n", false);
  expect_csv_refused(wide, "NUL byte", CsvOption::encoding);
  EXPECT_THAT(table_of(wide, {.encoding = "UTF-16LE"}).at("c").categories, ElementsAre("café"));
}

TEST(Csv, ALastLetterThatMightTakeAnAccentIsNotLost) {
  EXPECT_THAT(table_of("c\nHa", {.encoding = "CP1258"}).at("c").categories, ElementsAre("Ha"));
}

TEST(Csv, TextInNoOneEncodingIsRefused) {
  expect_csv_refused("x,c\n1,café\n2,caf\xE9\n", "line 3, column 2: the text is not UTF-8",
                     CsvOption::encoding);
  expect_csv_refused("x,c\n1,caf\xE9\n2,café\n", "line 2, column 2: the text is not UTF-8",
                     CsvOption::encoding);
  expect_csv_refused("\xFF\xFEx\0\n\0\x00\xD8"s, "line 2, column 1: the text is not UTF-16",
                     CsvOption::encoding);
  expect_csv_refused("x,c\n1,a\0\n"s, "line 2, column 2: there is a NUL byte", CsvOption::encoding);
  expect_csv_refused("PK\x03\x04", "zip archive");
  const std::string moscow = "c\n\xCC\xEE\xF1\xEA\xE2\xE0\n";
  expect_csv_refused(moscow, "line 2, column 1: the text is not UTF-8", CsvOption::encoding);
  EXPECT_THAT(table_of(moscow, {.encoding = "CP1251"}).at("c").categories, ElementsAre("Москва"));
  expect_csv_refused(moscow, "no encoding 'Elvish'", CsvOption::encoding, {.encoding = "Elvish"});
}

TEST(Csv, RowsAndLettersMayStraddleBlocks) {
  // A row has 15 bytes. Padding the header puts each of them at the end of a block in turn.
  for (int padding = 0; padding < 15; ++padding) {
    const io::Table table = table_of("x,c" + repeated(" ", padding) + "\r\n" +
                                     repeated("1,\"€\"\"\r\nb\"\r\n\n", 9'000));
    ASSERT_EQ(table.lines.size(), 9'000);
    EXPECT_EQ(table.lines.back(), 2 + 3 * 8'999);
    EXPECT_THAT(table.at("c").categories, ElementsAre("€\"\nb"));
  }
}

TEST(Csv, AnotherEncodingMayShowLate) {
  expect_csv_refused("c\n" + repeated(repeated("a", 999) + "\n", 600) + "\xE9\n",
                     "line 602, column 1: the text is not UTF-8", CsvOption::encoding);
}

TEST(Csv, RowNamesNeedNoNameInTheHeader) {
  for (const char* contents : {
           "\"x\" \"c\"\n\"1\" 1.5 \"a b\"\n\"2\" 2 \"d\"\n",
           "\"x\",\"c\"\n\"1\",1.5,\"a b\"\n\"2\",2,\"d\"\n",
           "x\tc\n1\t1.5\ta b\n2\t2\td\n",
           "x;c\nMazda;1,5;a b\nFiat;2;d\n",
           "x,c\nMazda,1.5,a b\nFiat,2,d\n",
       }) {
    SCOPED_TRACE(contents);
    const io::Table table = table_of(contents);
    ASSERT_EQ(table.columns.size(), 3);
    EXPECT_EQ(table.columns[0].name, "column 1");
    EXPECT_THAT(table.at("x").values.to_vector<double>(), ElementsAre(1.5, 2));
    EXPECT_THAT(table.at("c").categories, ElementsAre("a b", "d"));
  }
  EXPECT_THAT(x_of("\"x\"\n\"1\" 5\n\"2\" 6\n"), ElementsAre(5, 6));
  EXPECT_THAT(x_of("\"x\" \"y\"\n5 1\n6 2\n"), ElementsAre(5, 6));
  EXPECT_THAT(x_of("x,c\n1,5,a\n2,6,b\n3,7,a\n"), ElementsAre(5, 6, 7));
}

TEST(Csv, ADecimalCommaDoesNotPassForRowNames) {
  expect_csv_refused("id,x\n1,2,5\n2,3,75\n3,1,5\n", "the row has 3 cells", CsvOption::delimiter);
  expect_csv_refused("x,c\n7,5,a\n3,25,b\n", "the row has 3 cells", CsvOption::delimiter);
}

TEST(Csv, ATotalIsLeftOutOnlyIfItAddsUp) {
  EXPECT_THAT(x_of("c,x\na,1\nb,3\nTotal,2\n"), ElementsAre(1, 3));
  expect_csv_refused("c,x\nShell,380\nBP,240\nTotal,260\n", "line 4 is labelled as a total");
}

TEST(Csv, ADashIsTheUnitOfAPureNumber) {
  EXPECT_THAT(x_of("c,x,y\n,-,\na,1,2\n"), ElementsAre(1));
  EXPECT_THAT(x_of("x,y\n-,-\n1,2\n"), ElementsAre(IsNan(), 1));
}

TEST(Csv, AFirstRowOfTextThatComesAgainIsNoHeader) {
  expect_csv_refused("p,x,s\ne,x,y\np,b,s\n", "line 1 looks like a row", CsvOption::header_line);
}

TEST(Csv, GzipThatExpandsTooFarIsRefusedBeforeItsEnd) {
  // 1 GB of rows, of which the last would be an error of another kind.
  const Scratch scratch;
  expect_csv_refused(gzipped(scratch, "x,y\n", 1) +
                         gzipped(scratch, repeated("1,2\n", 1 << 18), 1000) + "\x1F\x8B junk",
                     "expands more than 200 times");
}

TEST(Csv, BrokenRowsAreLocated) {
  expect_csv_refused("x,y,z\n1,2,3\n4,5", "line 3, column 3: the row has 2 cells",
                     CsvOption::delimiter);
  expect_csv_refused("c,y,z\na,2,3\nb", "line 3, column 2: the row has 1 cell,",
                     CsvOption::delimiter);
  expect_csv_refused("x,y\n1,2,3\n", "line 2, column 3: the row has 3 cells", CsvOption::delimiter);
  expect_csv_refused("x,y\n1,5,2,5\n3,5,4,5\n", "line 2, column 3: the row has 4 cells",
                     CsvOption::delimiter);
  expect_csv_refused("x,y,note\n1,2,\n1,234,5,\n", "line 3, column 4: the row has 4",
                     CsvOption::delimiter);
  expect_csv_refused("x,y,note\n1,234,5,\n1,2,\n", "but the row on line 2 has 4",
                     CsvOption::delimiter);
  expect_csv_refused("x,y" + repeated(",", 99) + "\n1,2\n", "the row has 2 cells",
                     CsvOption::delimiter);
  expect_csv_refused("x,y\n1,\"a\n2,b\n", "line 2, column 2: the quote is not closed");
  expect_csv_refused("x,y\n1,\"a\"b\n", "line 2, column 2: text follows the closing quote");
}

TEST(Csv, ThereMustBeAHeaderThatNamesNoTwoColumnsAlike) {
  expect_csv_refused("", "empty");
  expect_csv_refused("5.1,3.5,a\n4.9,3.0,b\n", "line 1 holds numbers or dates",
                     CsvOption::header_line);
  expect_csv_refused("2020-01-01,a\n2020-01-02,b\n", "line 1 holds numbers or dates",
                     CsvOption::header_line);
  expect_csv_refused("x,y,x\n1,2,3\n", "line 1, column 3: column 1 is also named 'x'");
  EXPECT_EQ(table_of("x,y,x\n1,2,3\n", {.drop = {"x"}}).columns.size(), 1);
}

TEST(Csv, YearsCanBeNamesAndSoCanAnyLineThatIsAskedFor) {
  EXPECT_EQ(table_of("c,2019,2020\na,5,3\n").columns[1].name, "2019");
  const io::Table table = table_of("\"A\" title\n400,450\n1,2\n", {.header_line = 2});
  EXPECT_EQ(table.columns[1].name, "450");
  EXPECT_THAT(table.lines, ElementsAre(3));
  expect_csv_refused("x\n1\n", "nothing from line 9 on", CsvOption::header_line,
                     {.header_line = 9});
}

TEST(Csv, GroupNamesAboveTheHeaderArePassedOver) {
  EXPECT_THAT(x_of("Kind,Size,\nc,x,y\na,1,2\nb,3,4\n"), ElementsAre(1, 3));
}

TEST(Csv, AHashDoesNotMakeAHeaderOrARowAComment) {
  EXPECT_THAT(x_of("#,x\n#1,5\n#2,6\n"), ElementsAre(5, 6));
}

TEST(Csv, AColumnWithNoNameIsNamedForItsPlace) {
  EXPECT_EQ(table_of(",x\n0,5\n1,6\n").columns[0].name, "column 1");
  EXPECT_THAT(table_of(",c,d\nr,a,b\ns,a,b\n").at("column 1").categories, ElementsAre("r", "s"));
}

TEST(Csv, NamesAreFoundWhateverTheirCaseAndSpaces) {
  const io::Table table = table_of("Body Mass,ÉTÉ,ab,AB\n1,2,3,4\n");
  EXPECT_EQ(table.find("body_mass"), 0);
  EXPECT_EQ(table.find(" e\u0301té"), 1);
  EXPECT_EQ(table.find("AB"), 3);
  EXPECT_EQ(table.find("Ab"), std::nullopt);
  EXPECT_THAT([&] { table.at("z"); },
              ::testing::ThrowsMessage<Error>(
                  HasSubstr("no column is named 'z'; there are 'Body Mass', 'ÉTÉ', 'ab', 'AB'")));
}

TEST(Csv, AColumnThatIsNotReadCannotBeAtFault) {
  const std::string contents = "bad,X\n1,2\noops,3\n";
  EXPECT_EQ(table_of(contents, {.drop = {"Bad"}}).columns[0].place, 2);
  EXPECT_THAT(x_of(contents, {.usecols = {"x"}}), ElementsAre(2, 3));
  expect_csv_refused(contents, "no column is named 'y'; there are 'bad', 'X'", CsvOption::usecols,
                     {.usecols = {"y"}});
  expect_csv_refused(contents, "no column is named 'y'", CsvOption::drop, {.drop = {"y"}});
}

TEST(Csv, OptionsAreChecked) {
  EXPECT_THAT(x_of("x y\n1 2\n", {.delimiter = ' '}), ElementsAre(1));
  EXPECT_THROW(table_of("x\n1\n", {.delimiter = '"'}), Error);
  EXPECT_THROW(table_of("x\n1\n", {.decimal = ';'}), Error);
  EXPECT_THROW(table_of("x\n1\n", {.header_line = 0}), Error);
}

TEST(Csv, InputPastTheLimitsIsRefused) {
  const std::string most(1 << 20, 'a');
  EXPECT_EQ(table_of("c\n" + most).at("c").categories[0].size(), most.size());
  expect_csv_refused("x,c\n1,a" + most, "line 2, column 2: the cell is longer than 1048576 bytes");
  expect_csv_refused("x,c\n1,\"" + most + most, "line 2, column 2: the quote is not closed");
  expect_csv_refused("x" + std::string(1'000'000, ','), "more than 1000000 columns", {},
                     {.delimiter = ','});
  expect_csv_refused(gzipped(Scratch(), repeated(std::string(1023, 'a') + "\n", 1024), 70),
                     "expands more than 200 times", {}, {.header_line = 100'000});
}

}  // namespace
}  // namespace jiffy::test
