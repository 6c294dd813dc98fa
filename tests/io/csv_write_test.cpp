// The writer, and round trips. RC_PARAMS="seed=7 max_success=100000" runs other and more tables.

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "io/tables.hpp"
#include "jiffy/io/csv.hpp"
#include "jiffy/ops/creation.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

io::Column text_column(const std::vector<std::string>& texts) {
  return {.name = "c",
          .kind = io::ColumnKind::text,
          .values = arange(std::ssize(texts)),
          .categories = texts};
}

TEST(CsvWriter, TextIsQuotedOnlyWhereItMustBe) {
  EXPECT_EQ(io::to_csv({.columns = {text_column({"a b", "a,b", "a;b", "a\"b", "a\nb", " a"})}}),
            "c\na b\n\"a,b\"\n\"a;b\"\n\"a\"\"b\"\n\"a\nb\"\n\" a\"\n");
}

TEST(CsvWriter, FormulasStayTextAndNegativeNumbersStayNumbers) {
  for (const char* formula : {"=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "\rx", "＝1"}) {
    EXPECT_EQ(io::to_csv({.columns = {text_column({formula})}}),
              fmt::format("c\n\"'{}\"\n", formula));
  }
  EXPECT_EQ(
      io::to_csv({.columns = {{.name = "=x", .values = asarray({-2.5})}, text_column({"-1"})}}),
      "\"'=x\",c\n-2.5,-1\n");
}

TEST(CsvWriter, SignsAloneAreNoFormula) {
  EXPECT_EQ(io::to_csv({.columns = {text_column({"+", "-", "++"})}}), "c\n+\n-\n++\n");
}

TEST(CsvWriter, ControlCharactersAreSpeltOut) {
  EXPECT_EQ(io::to_csv({.columns = {text_column({"a\x1B[2J\a", "\u009Bé"})}}),
            "c\na\\x1b[2J\\x07\n\\x9bé\n");
}

TEST(CsvWriter, NumbersTakeTheFewestDigitsOfTheirDtype) {
  const io::Table table{
      .columns = {{.name = "f", .values = asarray<float>({0.1F, NAN})},
                  {.name = "d", .values = asarray({0.1 + 0.2, 1e300})},
                  {.name = "i", .values = asarray<std::int64_t>({-9007199254740993, 0})},
                  {.name = "b", .values = asarray({true, false})}}};
  EXPECT_EQ(io::to_csv(table),
            "f,d,i,b\n0.1,0.30000000000000004,-9007199254740993,1\n,1e+300,0,0\n");
}

TEST(CsvWriter, DatesAreIsoAndARowIsNeverEmpty) {
  const io::Table table{.columns = {{.name = "d",
                                     .kind = io::ColumnKind::date,
                                     .values = asarray({19753.0, kAbsent, -0.25, 0.5 / 86400})}}};
  const Scratch scratch;
  io::write_csv(scratch.path("out"), table);
  EXPECT_EQ(scratch.read("out"),
            "d\n2024-01-31\nNA\n1969-12-31 18:00:00\n1970-01-01 00:00:00.500\n");
}

TEST(CsvWriter, ATableThatMakesNoSenseIsRefused) {
  const auto write = [](io::Column column) {
    return io::to_csv({.columns = {text_column({"a"}), std::move(column)}});
  };
  EXPECT_ERROR(io::to_csv({}), "no columns");
  EXPECT_ERROR(write({.name = "x"}), "column 'x'", "no values");
  EXPECT_ERROR(write({.values = asarray({1, 2})}), "2 rows", "'c' has 1");
  EXPECT_ERROR(write({.values = asarray({1}, {1, 1})}), "[1, 1]");
  EXPECT_ERROR(write({.kind = io::ColumnKind::text, .values = asarray({0})}), "0 categories");
  EXPECT_ERROR(write({.kind = io::ColumnKind::date, .values = asarray({1e30})}), "years 0 to 9999");
}

/// One of the ways in which people save a table.
struct Dialect {
  char delimiter = *rc::gen::element(',', ';', '\t', '|');
  char decimal = *rc::gen::element('.', ',');
  std::string thousands = *rc::gen::element<std::string>("", decimal == '.' ? "," : ".", "\u00A0");
  std::string currency = *rc::gen::element<std::string>("", "", "€", "$");
  std::string date = *rc::gen::element<std::string>("{:%F}", "{:%d/%m/%Y}", "{:%m/%d/%Y}",
                                                    "{:%d.%m.%Y}", "{:%b %d, %Y}");
  std::string missing = *rc::gen::element<std::string>("", "NA", "n/a", "NULL", "#N/A");
  std::string padding = *rc::gen::element<std::string>("", " ", "\u00A0");
  std::string ending = *rc::gen::element<std::string>("\n", "\r\n", "\r");
  std::string start = *rc::gen::element<std::string>("", "\uFEFF", "A title" + ending + ending);
  bool quotes_all = *rc::gen::arbitrary<bool>();
  bool trails_delimiter = *rc::gen::arbitrary<bool>();

  std::string spell(const io::Column& column, double value) const {
    if (column.kind == io::ColumnKind::text) {
      return value < 0 ? missing : column.categories[static_cast<std::size_t>(value)];
    }
    if (std::isnan(value)) return missing;
    if (column.kind == io::ColumnKind::date) {
      return fmt::format(fmt::runtime(date), fmt::gmtime(static_cast<std::time_t>(value * 86400)));
    }
    std::string digits = fmt::format("{}", std::abs(value));
    std::ranges::replace(digits, '.', decimal);
    for (auto at = std::min(digits.find(decimal), digits.size());
         at > 3 && digits.find('e') == std::string::npos; at -= 3) {
      digits.insert(at - 3, thousands);
    }
    return (value < 0 ? "-" : "") + currency + digits;
  }

  std::string join(const std::vector<std::string>& cells) const {
    std::string line;
    for (const std::string& cell : cells) {
      const bool is_quoted =
          quotes_all || cell.find_first_of({'"', '\n', delimiter}) != std::string::npos;
      std::string escaped;
      for (const char letter : cell) escaped.append(letter == '"' ? 2 : 1, letter);
      line += fmt::format("{0}{1}{0}{2}", is_quoted ? "\"" : padding, escaped, delimiter);
    }
    if (!trails_delimiter) line.pop_back();
    return line + ending;
  }

  std::string save(const io::Table& table) const {
    std::vector<std::vector<std::string>> rows(table.columns[0].values.size() + 1);
    for (const io::Column& column : table.columns) {
      auto row = rows.begin();
      row->push_back(column.name);
      for (const double value : column.values.to_vector<double>()) {
        (++row)->push_back(spell(column, value));
      }
    }
    std::string contents = start;
    for (const std::vector<std::string>& row : rows) contents += join(row);
    return contents;
  }
};

int below(int end) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, end)); }

double random_number() {
  if (below(5) == 0) return std::ldexp(below(1 << 30) - (1 << 29), below(400) - 200);
  return (below(2'000'000) - 1'000'000) / std::pow(10, below(5));
}

/// The first row is complete and so is the first column, so that every kind and row shows.
io::Column random_column(int place, int rows) {
  const std::vector<std::string> texts{"a",   "b, c",       "d;e",   "say \"f\"", "g\th",
                                       "i|j", "two\nlines", "Küche", "5\" pipe"};
  io::Column column{.name = texts[below(9)] + std::to_string(place),
                    .kind = static_cast<io::ColumnKind>(below(3))};
  std::vector<double> values(rows, kAbsent);
  std::vector<std::int64_t> positions(rows, -1);
  for (int row = 0; row < rows; ++row) {
    if (place > 0 && row > 0 && below(5) == 0) continue;
    values[row] = column.kind == io::ColumnKind::date ? below(30'000) : random_number();
    if (column.kind != io::ColumnKind::text) continue;
    const std::string& text = texts[below(9)];
    positions[row] = std::ranges::find(column.categories, text) - column.categories.begin();
    if (positions[row] == std::ssize(column.categories)) column.categories.push_back(text);
  }
  column.values = column.kind == io::ColumnKind::text ? asarray(positions) : asarray(values);
  return column;
}

void require_same(const io::Table& actual, const io::Table& expected) {
  RC_ASSERT(actual.columns.size() == expected.columns.size());
  for (std::size_t at = 0; at < actual.columns.size(); ++at) {
    RC_ASSERT(actual.columns[at].name == expected.columns[at].name);
    RC_ASSERT(actual.columns[at].kind == expected.columns[at].kind);
    RC_ASSERT(actual.columns[at].categories == expected.columns[at].categories);
    RC_ASSERT(actual.columns[at].values.to_bytes() == expected.columns[at].values.to_bytes());
  }
}

TEST(CsvRoundTrip, AnyTableInAnyDialectReadsBackOrAsksForItsConventions) {
  const char* given = std::getenv("RC_PARAMS");
  const ScopedVariable settings(
      "RC_PARAMS", fmt::format("seed=1 max_success=150 {}", given == nullptr ? "" : given));
  EXPECT_TRUE(rc::check([] {
    const int rows = 1 + below(8);
    io::Table table;
    table.columns.resize(2 + below(4));
    for (int place = 0; io::Column & column : table.columns) column = random_column(place++, rows);
    RC_LOG() << io::to_csv(table);
    require_same(table_of(io::to_csv(table)), table);

    const Dialect dialect;
    const std::string contents = dialect.save(table);
    RC_LOG() << contents;
    const io::CsvOptions told{.delimiter = dialect.delimiter,
                              .decimal = dialect.decimal,
                              .dayfirst = dialect.date.starts_with("{:%d"),
                              .missing = {dialect.missing}};
    require_same(table_of(contents, told), table);
    // The manual owns up to this one: between commas, 1.234 is taken as it is written.
    if (dialect.delimiter == ',' && dialect.decimal == ',') return;
    try {
      require_same(table_of(contents, {.missing = told.missing}), table);
    } catch (const io::CsvError& error) {
      RC_LOG() << error.what();
      RC_ASSERT(error.cause().find(" could ") != std::string::npos);
    }
  }));
}

}  // namespace
}  // namespace jiffy::test
