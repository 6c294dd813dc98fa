#include "jiffy/io/csv.hpp"

#include <gmock/gmock.h>

#include <string>

#include "io/scratch.hpp"

namespace jiffy::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::IsNan;

io::Table table_of(const std::string& contents) {
  return io::read_csv(Scratch().write("file", contents));
}

void expect_csv_refused(const std::string& contents, const std::string& cause) {
  const Scratch scratch;
  const std::string path = scratch.write("file", contents);
  EXPECT_THAT([&] { io::read_csv(path); }, refuses(path, cause));
}

TEST(Csv, ReadsAFileAsASpreadsheetSavesIt) {
  const io::Table table = table_of("\xEF\xBB\xBFx,c\r\n1,\"a,b\"\r\n,d");
  ASSERT_EQ(table.columns.size(), 2);
  EXPECT_EQ(table.columns[0].name, "x");
  EXPECT_EQ(table.columns[1].name, "c");
  EXPECT_THAT(table.columns[0].values.to_vector<double>(), ElementsAre(1, IsNan()));
  EXPECT_THAT(table.columns[1].categories, ElementsAre("a,b", "d"));
  EXPECT_THAT(table.columns[1].values.to_vector<int>(), ElementsAre(0, 1));
}

TEST(Csv, LayoutDoesNotChangeTheValues) {
  for (const char* contents :
       {"x,c\n1,a\n2,b\n", "x,c\r1,a\r2,b\r", "x\tc\n1\ta\n2\tb", "x,c,\n1,a,\n2,b,\n",
        "\n x , c \n1, a\n\n,\n 2 ,b\xC2\xA0\n\n", "\"x\", \"c\"\n\"1\",\"a\"\n\" 2\",\"b\" \n"}) {
    SCOPED_TRACE(contents);
    const io::Table table = table_of(contents);
    ASSERT_EQ(table.columns.size(), 2);
    EXPECT_EQ(table.columns[1].name, "c");
    EXPECT_THAT(table.columns[0].values.to_vector<double>(), ElementsAre(1, 2));
    EXPECT_THAT(table.columns[1].categories, ElementsAre("a", "b"));
  }
}

TEST(Csv, QuotesHoldQuotesAndLineBreaks) {
  const io::Table table = table_of("c\n\"say \"\"hi\"\"\"\n\"two\r\nlines\"\n\n5\" pipe\n");
  EXPECT_THAT(table.columns[0].categories, ElementsAre("say \"hi\"", "two\nlines", "5\" pipe"));
  EXPECT_THAT(table.lines, ElementsAre(2, 3, 6));
}

TEST(Csv, NumbersKeepEveryDigit) {
  EXPECT_THAT(table_of("x\n+1\n-.5\n1E3\n1700000000.25\n").columns[0].values.to_vector<double>(),
              ElementsAre(1, -0.5, 1000, 1700000000.25));
}

TEST(Csv, MissingValuesAreNeitherNumbersNorCategories) {
  const io::Table table = table_of("x,c\nNA,a\n2,n/a\nnan,NULL\n?,a\n");
  EXPECT_THAT(table.columns[0].values.to_vector<double>(),
              ElementsAre(IsNan(), 2, IsNan(), IsNan()));
  EXPECT_THAT(table.columns[1].values.to_vector<int>(), ElementsAre(0, -1, -1, 0));
}

TEST(Csv, LinesAreCountedThroughALongFile) {
  std::string contents = "x,c\r\n";
  for (int row = 0; row < 12'000; ++row) contents += "12,\"a\"\"b\"\r\n";
  expect_csv_refused(contents + "oops,a\r\n", "line 12002, column 1 ('x'): 'oops'");
}

TEST(Csv, TextAmongNumbersIsBlamedWhicheverComesFirst) {
  expect_csv_refused("x,y\n1,2\n3,\"1,200\"\n", "line 3, column 2 ('y'): '1,200' is not a plain");
  expect_csv_refused("x,y\nkg,2\n3,4\n", "line 2, column 1 ('x'): 'kg' is not a plain number");
}

TEST(Csv, BrokenRowsAreLocated) {
  expect_csv_refused("x,y,z\n1,2,3\n4,5", "line 3, column 3: the row has 2 cells");
  expect_csv_refused("x,y\n1,2,3\n", "line 2, column 3: the row has 3 cells");
  expect_csv_refused("x,y\n1,\"a\n2,b\n", "line 2, column 2: the quote is not closed");
  expect_csv_refused("x,y\n1,\"a\"b\n", "line 2, column 2: text follows the closing quote");
}

TEST(Csv, TheHeaderMustNameEachColumnOnce) {
  expect_csv_refused("", "empty");
  expect_csv_refused("5.1,3.5,a\n4.9,3.0,b\n", "line 1 holds numbers, not names");
  expect_csv_refused(",x,y\n0,1,2\n", "line 1, column 1: the header gives this column no name");
  expect_csv_refused("Survey,\nx,y\n1,2\n",
                     "line 1, column 2: the header gives this column no name");
  expect_csv_refused("x,y,x\n1,2,3\n", "line 1, column 3: column 1 is also named 'x'");
}

TEST(Csv, YearsCanBeNames) {
  EXPECT_EQ(table_of("2019,2020,2021,2022,c\n5,3,8,1,a\n").columns[0].name, "2019");
}

TEST(Csv, OtherSeparatorsAndEncodingsAreRefusedByName) {
  expect_csv_refused("x;y\n1,5;2,5\n", "separated by ';'");
  expect_csv_refused("\xFF\xFEx\0,\0y\0"s, "UTF-16");
  expect_csv_refused("x,c\n1,caf\xE9\n", "line 2, column 2: the text is not UTF-8");
  expect_csv_refused("PK\x03\x04", "zip archive");
}

}  // namespace
}  // namespace jiffy::test
