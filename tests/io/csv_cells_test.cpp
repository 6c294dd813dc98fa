// Numbers, dates, missing values and categories. Days since 1970 are from Python's datetime.

#include <gmock/gmock.h>

#include <cmath>
#include <initializer_list>
#include <limits>
#include <string>
#include <utility>

#include "io/tables.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::test {
namespace {

using io::ColumnKind;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

io::Column column_of(const std::string& cell) { return table_of("x\ty\n" + cell + "\t0").at("x"); }

void expect_cells(ColumnKind kind, std::initializer_list<std::pair<const char*, double>> cases) {
  for (const auto& [cell, value] : cases) {
    const io::Column column = column_of(cell);
    EXPECT_EQ(column.kind, kind) << cell;
    EXPECT_EQ(column.values.item<double>(), value) << cell;
  }
}

TEST(CsvCells, NumbersKeepEveryDigit) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  expect_cells(ColumnKind::number, {{"+1", 1},
                                    {"-.5", -0.5},
                                    {"5.", 5},
                                    {"1E3", 1000},
                                    {"1,5e-3", 0.0015},
                                    {"007", 7},
                                    {"1700000000.25", 1700000000.25},
                                    {"0.30000000000000004", 0.30000000000000004},
                                    {"9007199254740993", 9007199254740992.0},
                                    {"4.9e-324", 4.9e-324},
                                    {"1e-999", 0},
                                    {"1e999", kInfinity},
                                    {"-Inf", -kInfinity}});
  EXPECT_TRUE(std::signbit(column_of("-0").values.item<double>()));
}

TEST(CsvCells, NumbersMayHaveSeparatorsSignsAndUnits) {
  expect_cells(ColumnKind::number, {{"1,234.5", 1234.5},
                                    {"1.234,5", 1234.5},
                                    {"1,234,567", 1234567},
                                    {"1.234.567", 1234567},
                                    {"1 234,5", 1234.5},
                                    {"1\u202F234", 1234},
                                    {"1’234.5", 1234.5},
                                    {"12,34,567", 1234567},
                                    {"0,123", 0.123},
                                    {"1234,567", 1234.567},
                                    {"12.5%", 12.5},
                                    {"12,5\u00A0%", 12.5},
                                    {"-$5", -5},
                                    {"$-5", -5},
                                    {"($1,200.50)", -1200.5},
                                    {"$ (5)", -5},
                                    {"$ -", 0},
                                    {"5,50 €", 5.5},
                                    {"EUR 5", 5},
                                    {"R$ 5", 5},
                                    {"5-", -5},
                                    {"−5", -5},
                                    {"１２", 12},
                                    {"3.5kg", 3.5},
                                    {"20 °C", 20}});
}

TEST(CsvCells, WhatIsNearlyANumberOrADateIsText) {
  for (const char* cell :
       {"1,23,4",      "1.2.3",      "1.2.10",     "12 34",      "1,234.5.6",
        "--5",         "-5-",        "$5%",        "$",          "()",
        "3A",          "5g",         "1e",         "e5",         "0x10",
        "1-2",         "<5",         "3+",         "1/2",        "12:30",
        "May",         "2023-02-29", "2020-13-01", "31/31/2020", "2020-01-01 25:00",
        "2020-01-01x", "1/2-2020",   "10.0.0.1"}) {
    EXPECT_EQ(column_of(cell).kind, ColumnKind::text) << cell;
  }
}

TEST(CsvCells, AColumnHasOneUnit) {
  EXPECT_THAT(x_of("x\n$5\n6\n"), ElementsAre(5, 6));
  EXPECT_THAT(x_of("x\n0\n5%\n"), ElementsAre(0, 5));
  expect_csv_refused("x\n$5\n€6\n", "line 3, column 1 ('x'): '€6' is not in the same unit as '$5'",
                     CsvOption::kinds);
  expect_csv_refused("x\n5%\n0.5\n", "'0.5' is not in the same unit as '5%'", CsvOption::kinds);
  expect_csv_refused("x\n0.5\n5%\n", "'5%' is not in the same unit as '0.5'", CsvOption::kinds);
}

TEST(CsvCells, AnyCellOfTheColumnSettlesTheDecimalMark) {
  const std::string start = "x;c\n7;a\n1,234;a\n;a\n" + repeated("5;a\n", 300);
  EXPECT_EQ(x_of(start + "2,5;a\n")[1], 1.234);
  EXPECT_EQ(x_of(start + "2.5;a\n")[1], 1234);
  EXPECT_THAT(x_of("x;c\n7;a\n1.234;a\n;a\n2,5;a\n3.000;a\n"),
              ElementsAre(7, 1234, IsNan(), 2.5, 3000));
  expect_csv_refused(start, "line 3, column 1 ('x'): '1,234' could be 1234 or 1.234",
                     CsvOption::decimal);
  expect_csv_refused("x;c\n1.5;a\n2,5;a\n",
                     "line 3, column 1 ('x'): '2,5' cannot be read with a decimal point, which "
                     "'1.5' on line 2 has",
                     CsvOption::kinds);
}

TEST(CsvCells, OtherColumnsSettleTheDecimalMarkIfTheyAgree) {
  EXPECT_THAT(x_of("x;y\n1.234;2,5\n"), ElementsAre(1234));
  EXPECT_THAT(x_of("x,y\n\"1,234\",2.5\n"), ElementsAre(1234));
  expect_csv_refused("x;y;z\n1.234;2,5;2.5\n", "could be 1.234 or 1234", CsvOption::decimal);
}

TEST(CsvCells, BetweenCommasAPointIsDecimal) {
  EXPECT_THAT(x_of("x,y\n1.234,1\n"), ElementsAre(1.234));
  EXPECT_THAT(x_of("x,y\n\"$1,234\",1\n"), ElementsAre(1234));
  expect_csv_refused("x,y\n\"1,234\",1\n", "could be 1234 or 1.234", CsvOption::decimal);
  expect_csv_refused("x\ty\n1.234\t1\n", "could be 1.234 or 1234", CsvOption::decimal);
}

TEST(CsvCells, BesideAUnitAPointCouldSeparateThousands) {
  for (const std::string cell : {"1.234 €", "R$ 1.234", "kr 1.234", "1.234 km"}) {
    expect_csv_refused("x,y\n" + cell + ",1\n", "could be 1.234 or 1234", CsvOption::decimal);
    expect_csv_refused("x\n" + cell + "\n", "could be 1.234 or 1234", CsvOption::decimal);
  }
  EXPECT_THAT(x_of("x,y\n1.234 €,1.5\n"), ElementsAre(1.234));
  EXPECT_THAT(x_of("x,y\n$3.459,1\n"), ElementsAre(3.459));
  EXPECT_THAT(x_of("x,y\n1.234%,1\n"), ElementsAre(1.234));
}

TEST(CsvCells, ANoteOwnsUpToTakingTwoDigitsForTheYear) {
  EXPECT_THAT(table_of("x\n24-01-31\n", {.dayfirst = true}).notes,
              ElementsAre(testing::HasSubstr("the year is taken to come last")));
}

TEST(CsvCells, TwoDigitsForTheYearMustLeaveNoDoubt) {
  expect_csv_refused("x\n24-01-31\n23-12-05\n", "'24-01-31' could have the year first",
                     CsvOption::dayfirst);
  EXPECT_THAT(x_of("x\n31-01-24\n31-12-69\n"), ElementsAre(19753, -1));
  expect_csv_refused("x\n31/12/65\n31/12/71\n", "write all four digits");
}

TEST(CsvCells, AColumnKnownToBeDatesMayHoldSerialNumbers) {
  const io::CsvOptions options{.kinds = {{"x", ColumnKind::date}}};
  // Spreadsheets count 2024-01-31 as day 45322.
  EXPECT_THAT(x_of("x\n45322\n45322.75\n", options), ElementsAre(19753, 19753.75));
  expect_csv_refused("x\n2024\n", "'2024' is not a date", {}, options);
}

TEST(CsvCells, AnOptionHoldsWhateverTheFileSuggests) {
  EXPECT_THAT(x_of("x,y\n1.234,1\n", {.decimal = ','}), ElementsAre(1234));
  EXPECT_THAT(x_of("x\n03/04/2020\n", {.dayfirst = true}), ElementsAre(18355));
  expect_csv_refused("x\n1.5\n", "'1.5' cannot be read with a decimal comma", CsvOption::decimal,
                     {.decimal = ','});
  expect_csv_refused("x\n13/04/2020\n", "with the month first", CsvOption::dayfirst,
                     {.dayfirst = false});
}

TEST(CsvCells, AnEarlierTableBreaksOnlyTies) {
  const io::Conventions earlier = table_of("x;d\n2,5;13/04/2020\n").conventions;
  EXPECT_EQ(earlier.delimiter, ';');
  EXPECT_EQ(earlier.decimal, ',');
  EXPECT_EQ(earlier.dayfirst, true);
  const io::CsvOptions options{.fallback = earlier};
  EXPECT_THAT(x_of("x;y\n1.234;1\n", options), ElementsAre(1234));
  EXPECT_THAT(x_of("x;y\n1.234;1.5\n", options), ElementsAre(1.234));
  EXPECT_THAT(x_of("x,y\n1.234,1\n", options), ElementsAre(1.234));
  EXPECT_THAT(x_of("x,y\n03/04/2020,1\n", options), ElementsAre(18355));
  EXPECT_EQ(table_of("x,y\n1,2\n").conventions.decimal, std::nullopt);
}

TEST(CsvCells, DatesAreDaysSince1970) {
  for (const char* cell :
       {"2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024", "31. 1. 2024",
        "31/01/24", "31 Jan 2024", "31-JAN-24", "January 31st, 2024", "Jan. 31, 2024",
        "2024-Jan-31", "Wed, 31 Jan 2024 00:00:00 GMT", "2024-01-31T05:30+05:30",
        "2024-01-30 19:00:00 -0500", "1/31/2024 12:00 AM"}) {
    expect_cells(ColumnKind::date, {{cell, 19753}});
  }
  expect_cells(ColumnKind::date, {{"1969-12-31T18:00:00Z", -0.25},
                                  {"1/31/2024 6:00\u202FPM", 19753.75},
                                  {"1970-01-01 00:00:00.5", 0.5 / 86400},
                                  {"2024-02-29", 19782},
                                  {"2024-01", 19723},
                                  {"Jan 2024", 19723},
                                  {"31/12/69", -1},
                                  {"03.04.2020", 18355},
                                  {"04/04/2020", 18356}});
  EXPECT_THAT(table_of("x\n31/12/69\n").notes, ElementsAre(HasSubstr("1969 to 2068")));
}

TEST(CsvCells, TheWholeFileSettlesTheOrderOfDayAndMonth) {
  EXPECT_THAT(x_of("x\n03/04/2020\n13/04/2020\n"), ElementsAre(18355, 18365));
  EXPECT_THAT(x_of("x\n03/04/2020\n04/13/2020\n"), ElementsAre(18325, 18365));
  EXPECT_THAT(x_of("x,y\n03/04/2020,13/04/2020\n"), ElementsAre(18355));
  expect_csv_refused("x\n2020-01-01\n03/04/2020\n",
                     "line 3, column 1 ('x'): '03/04/2020' could have the day or the month first",
                     CsvOption::dayfirst);
  expect_csv_refused("x\nFri. ０３／０４／２０２０\n", "the day or the month first",
                     CsvOption::dayfirst);
  expect_csv_refused("x\n13/04/2020\n04/13/2020\n", "which '13/04/2020' on line 2 has",
                     CsvOption::kinds);
}

TEST(CsvCells, MissingValuesAreNeitherNumbersNorCategories) {
  const io::Table table = table_of("x,c\nNA,a\n2,n/a\n#DIV/0!,NULL\nNone,None\n");
  EXPECT_THAT(table.at("x").values.to_vector<double>(), ElementsAre(IsNan(), 2, IsNan(), IsNan()));
  EXPECT_THAT(table.at("c").values.to_vector<int>(), ElementsAre(0, -1, -1, 1));
  EXPECT_THAT(table_of("c\nNone\nNA\n").at("c").categories, ElementsAre("None"));
}

std::vector<std::string> categories_of(const std::string& cells,
                                       const io::CsvOptions& options = {}) {
  return table_of("c\n" + cells, options).at("c").categories;
}

TEST(CsvCells, AWordForMissingIsACategoryUnlessItIsRare) {
  EXPECT_THAT(categories_of(repeated("NA\nEurope\nAsia\n", 5)),
              ElementsAre("NA", "Europe", "Asia"));
  const std::string rare = "NA\nNA\n" + repeated("yes\nno\n", 20);
  EXPECT_THAT(categories_of(rare), ElementsAre("yes", "no"));
  EXPECT_THAT(categories_of(rare, {.not_missing = {"na"}}), ElementsAre("NA", "yes", "no"));
  EXPECT_THAT(categories_of(repeated("NA\nEU\n", 5), {.missing = {"na"}}), ElementsAre("EU"));
  EXPECT_THAT(categories_of(repeated("#N/A\nEU\n", 5)), ElementsAre("EU"));
}

TEST(CsvCells, EvenARareOneIsACategoryAmongItsLike) {
  EXPECT_THAT(categories_of("NA\n" + repeated("EU\nAS\n", 20)), ElementsAre("NA", "EU", "AS"));
  EXPECT_THAT(categories_of("Na\n" + repeated("Mg\nFe\n", 20)), ElementsAre("Na", "Mg", "Fe"));
  EXPECT_THAT(categories_of("-\n" + repeated("+\n", 20)), ElementsAre("-", "+"));
}

TEST(CsvCells, AnyCellCanBeDeclaredMissing) {
  EXPECT_THAT(x_of("x\n-999\n5\n", {.missing = {"-999"}}), ElementsAre(IsNan(), 5));
}

TEST(CsvCells, OnlyARareSpellingMergesByItsCase) {
  const std::string even = repeated("A\na\nB\n", 5);
  EXPECT_THAT(categories_of(even), ElementsAre("A", "a", "B"));
  EXPECT_THAT(categories_of(even, {.ignore_case = true}), ElementsAre("A", "B"));
  EXPECT_THAT(categories_of("BERN\nBERN\n" + repeated("Bern\n", 20)), ElementsAre("Bern"));
  EXPECT_THAT(categories_of(repeated("é\ne\u0301\n", 5)), ElementsAre("é"));
}

TEST(CsvCells, NumbersThatMayBeLabelsKeepTheirSpellings) {
  const io::Column column = table_of("x,y,\n1,1.10,\n2,,\n3,1.1,\n4,,\n", {.labels = ""}).at("y");
  EXPECT_THAT(column.spellings, ElementsAre("1.10", "1.1"));
  EXPECT_THAT(column.written.to_vector<int>(), ElementsAre(0, -1, 1, -1));
}

TEST(CsvCells, AColumnMayStartWithManyMissingValues) {
  const io::Table table = table_of("x,c\n" + repeated("None,None\n", 300) + "5,a\n");
  EXPECT_THAT(table.at("x").values.to_vector<double>()[299], IsNan());
  EXPECT_EQ(table.at("x").values.to_vector<double>()[300], 5);
  EXPECT_THAT(table.at("c").categories, ElementsAre("None", "a"));
}

TEST(CsvCells, TextAmongNumbersIsBlamedWhicheverComesFirst) {
  expect_csv_refused("x,y\n1,2\n3,4ish\n", "line 3, column 2 ('y'): '4ish' is not a number",
                     CsvOption::kinds);
  expect_csv_refused("x,y\nkg,2\n3,4\n", "line 2, column 1 ('x'): 'kg' is not a number",
                     CsvOption::kinds);
  expect_csv_refused("x\nlow\nlow\n3\n", "line 2, column 1 ('x'): 'low' is text, but '3' on line 4",
                     CsvOption::kinds);
  expect_csv_refused("x\n2020-01-01\n2020-02-30\n", "'2020-02-30' is not a date", CsvOption::kinds);
}

TEST(CsvCells, ARareNumberAmongTextIsText) {
  EXPECT_THAT(table_of("c\n01984\n" + repeated("Emma\n", 20)).at("c").categories,
              ElementsAre("01984", "Emma"));
}

TEST(CsvCells, AKindThatIsGivenHoldsForOneRow) {
  const io::CsvOptions options{.kinds = {{"C", ColumnKind::text},
                                         {"d", ColumnKind::date},
                                         {"e", ColumnKind::text},
                                         {"x", ColumnKind::number}}};
  const io::Table table = table_of("c,d,e\n01.50,20240131,\n", options);
  EXPECT_THAT(table.at("c").categories, ElementsAre("01.50"));
  EXPECT_EQ(table.at("d").values.item<double>(), 19753);
  EXPECT_EQ(table.at("e").values.item<int>(), -1);
  expect_csv_refused("x\nbig\n", "line 2, column 1 ('x'): 'big' is not a number", {}, options);
}

TEST(CsvCells, SpellingsOfACategoryMergeUnderTheCommonest) {
  const std::string contents = "x\nZÜRICH\nTrue\nZürich\nTRUE\nZürich\nZu\u0308rich.\n";
  const io::Table table = table_of(contents);
  EXPECT_THAT(table.at("x").categories, ElementsAre("Zürich", "True"));
  EXPECT_THAT(x_of(contents), ElementsAre(0, 1, 0, 1, 0, 0));
  EXPECT_THAT(table.notes, ElementsAre(HasSubstr("'ZÜRICH' is read as 'Zürich', and 2 more")));
  EXPECT_THAT(x_of(contents, {.match_case = true}), ElementsAre(0, 1, 2, 3, 2, 2));
}

TEST(CsvCells, FoldingEvensOutOnlyWhatReadersDoNotTellApart) {
  EXPECT_EQ(io::fold_text(" New\u00A0 YORK\u200B"), "new york");
  EXPECT_EQ(io::fold_text("МОСКВА ’Ａ’ –"), "москва 'a' -");
  EXPECT_NE(io::fold_text("é"), io::fold_text("e"));
  EXPECT_EQ(io::fold_text("STRASSE"), io::fold_text("Straße"));
  EXPECT_EQ(io::fold_text("Việt"), io::fold_text("VIÊ\u0323T"));
  EXPECT_EQ(io::fold_text("한 й"), io::fold_text("\u1112\u1161\u11AB и\u0306"));
  EXPECT_EQ(io::fold_text("ｶﾞ"), io::fold_text("ガ"));
  EXPECT_NE(io::fold_text("x²"), io::fold_text("x2"));
  EXPECT_EQ(io::fold_text("A\xFF"), "a\xFF");
}

}  // namespace
}  // namespace jiffy::test
