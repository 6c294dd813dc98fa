#include "jiffy/io/csv.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <string_view>

#include "harness/input.hpp"

namespace fuzz = jiffy::fuzz;
namespace io = jiffy::io;

namespace {

void require(bool condition, const char* otherwise) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::abort();
}

void check(const io::Table& table) {
  require(std::ranges::adjacent_find(table.lines, std::greater_equal()) == table.lines.end(),
          "the lines do not increase");
  for (const io::Column& column : table.columns) {
    require(column.values.size() == std::ssize(table.lines), "a column has another length");
  }
  try {
    io::to_csv(table);
  } catch (const jiffy::Error& error) {
    // A time zone can move a date out of the years that have four digits.
    const bool is_date = std::string_view(error.what()).ends_with("the years 0 to 9999");
    require(is_date || table.columns.empty(), error.what());
  }
}

void read_table(const std::string& path, const io::CsvOptions& options) {
  try {
    check(io::read_csv(path, options));
  } catch (const jiffy::Error& error) {
    const std::string_view message = error.what();
    require(message.starts_with(path + ": ") && message.find('\n') == std::string_view::npos,
            error.what());
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string path = fuzz::file_holding("input.csv", fuzz::text_of(data, size));
  read_table(path, {});
  read_table(path, {.delimiter = ';',
                    .decimal = ',',
                    .fallback = {.dayfirst = true},
                    .header_line = 2,
                    .kinds = {{"x", io::ColumnKind::number},
                              {"c", io::ColumnKind::text},
                              {"d", io::ColumnKind::date}},
                    .match_case = true});
  return 0;
}
