#include "jiffy/io/csv.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "io/records.hpp"
#include "jiffy/ops/creation.hpp"

namespace jiffy::io {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

bool is_missing(std::string_view cell) {
  constexpr auto kSpellings = std::to_array<std::string_view>(
      {"", "?", "-", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"});
  const auto lower = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  };
  return std::ranges::any_of(kSpellings, [&](std::string_view spelling) {
    return std::ranges::equal(cell, spelling, {}, lower);
  });
}

std::optional<double> parse_number(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double number = 0;
  const char* const first = cell.data();
  const auto [end, error] = std::from_chars(first, first + cell.size(), number);
  if (error != std::errc() || end != first + cell.size()) return std::nullopt;
  return number;
}

/// Gathers one column. Its first cell that is not missing decides between numbers and text.
class ColumnBuilder {
 public:
  ColumnBuilder(std::string name, std::size_t number)
      : column_{.name = std::move(name), .place = static_cast<std::int64_t>(number)},
        number_(number) {}

  void force(ColumnKind kind) { is_text_ = kind == ColumnKind::text; }

  void add(const std::string& path, const std::string& cell, std::int64_t line) {
    if (const std::optional<double> number = parse_number(cell);
        number && !std::isnan(*number) && !is_text_) {
      if (number_line_ == 0) number_line_ = line;
      cells_.push_back(*number);
    } else if (is_missing(cell)) {
      cells_.push_back(kMissing);
    } else {
      if (text_line_ == 0) text_line_ = line;
      const auto [place, is_new] = positions_.try_emplace(cell, column_.categories.size());
      if (is_new) column_.categories.push_back(cell);
      cells_.push_back(static_cast<double>(place->second));
    }
    if (number_line_ != 0 && text_line_ != 0) {
      refuse(path, "line {}, column {} ({}): {} is not a plain number, but the cell on line {} is",
             text_line_, number_, quote(column_.name), quote(column_.categories.front()),
             number_line_);
    }
  }

  bool has_numbers() const { return number_line_ != 0; }
  const std::string& name() const { return column_.name; }

  Column finish() {
    const std::vector<double> cells = std::move(cells_);
    if (column_.categories.empty() && !is_text_) {
      column_.values = asarray(cells);
    } else {
      column_.kind = ColumnKind::text;
      std::vector<std::int64_t> positions(cells.size());
      std::ranges::transform(cells, positions.begin(), [](double cell) {
        return std::isnan(cell) ? -1 : static_cast<std::int64_t>(cell);
      });
      column_.values = asarray(positions);
    }
    return std::move(column_);
  }

 private:
  Column column_;
  std::size_t number_;
  bool is_text_ = false;
  /// Numbers, or positions in the categories.
  std::vector<double> cells_;
  std::unordered_map<std::string, std::size_t> positions_;
  /// The lines of the first number and of the first text, or 0.
  std::int64_t number_line_ = 0;
  std::int64_t text_line_ = 0;
};

/// One for each name. Separators at the end of the header, which spreadsheets leave, start none.
std::vector<ColumnBuilder> start_columns(const Record& header) {
  std::vector<ColumnBuilder> columns;
  columns.reserve(header.fields.size());
  for (const std::string& name : header.fields) columns.emplace_back(name, columns.size() + 1);
  while (columns.back().name().empty()) columns.pop_back();
  return columns;
}

[[noreturn]] void refuse_unnamed(const std::string& path, const Record& header,
                                 std::size_t number) {
  refuse(path,
         "line {}, column {}: the header gives this column no name; name or delete it, or delete "
         "any title above the header",
         header.line, number);
}

void check_width(const std::string& path, const Record& header, const Record& row,
                 std::size_t named) {
  if (row.fields.size() != header.fields.size()) {
    refuse(path, "line {}, column {}: the row has {} cells, but the header on line {} has {}",
           row.line, std::min(row.fields.size(), header.fields.size()) + 1, row.fields.size(),
           header.line, header.fields.size());
  }
  for (std::size_t at = named; at < row.fields.size(); ++at) {
    if (!row.fields[at].empty()) refuse_unnamed(path, header, at + 1);
  }
}

/// A file with no header would lose its first row. Numbers that count up by one, such as positions
/// or years, are taken for names.
void check_is_header(const std::string& path, const Record& header,
                     const std::vector<ColumnBuilder>& columns) {
  std::vector<double> numbers;
  for (const ColumnBuilder& column : columns) {
    if (!column.has_numbers() || is_missing(column.name())) continue;
    const std::optional<double> number = parse_number(column.name());
    if (!number) return;
    numbers.push_back(*number);
  }
  const auto jump =
      std::ranges::adjacent_find(numbers, [](double a, double b) { return b != a + 1; });
  if (numbers.empty() || (numbers.size() > 3 && jump == numbers.end())) return;
  refuse(path, "line {} holds numbers, not names; add a header row above it", header.line);
}

void check_names(const std::string& path, const Record& header,
                 const std::vector<ColumnBuilder>& columns) {
  std::unordered_map<std::string_view, std::size_t> seen;
  for (const ColumnBuilder& column : columns) {
    const std::string& name = column.name();
    const std::size_t number = seen.size() + 1;
    if (name.empty()) refuse_unnamed(path, header, number);
    if (const auto [earlier, is_new] = seen.emplace(name, number); !is_new) {
      refuse(path, "line {}, column {}: column {} is also named {}; rename one", header.line,
             number, earlier->second, quote(name));
    }
  }
}

}  // namespace

Table read_csv(const std::string& path, const CsvOptions& options) {
  RecordReader reader(path);
  Record header;
  if (!reader.next(header)) refuse(path, "the file is empty");
  std::vector<ColumnBuilder> columns = start_columns(header);

  Table names;
  for (const ColumnBuilder& column : columns) names.columns.push_back({.name = column.name()});
  std::vector<bool> wanted(columns.size(), options.usecols.empty());
  for (const auto& name : options.usecols) wanted[&names.at(name) - names.columns.data()] = true;
  for (const auto& name : options.drop) wanted[&names.at(name) - names.columns.data()] = false;
  for (const auto& [name, kind] : options.kinds) {
    if (const auto at = names.find(name)) columns[*at].force(kind);
  }

  Table table;
  for (Record row; reader.next(row);) {
    check_width(path, header, row, columns.size());
    for (std::size_t at = 0; at < columns.size(); ++at) {
      if (wanted[at]) columns[at].add(path, row.fields[at], row.line);
    }
    table.lines.push_back(row.line);
  }
  check_is_header(path, header, columns);
  check_names(path, header, columns);
  table.columns.reserve(columns.size());
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (wanted[at]) table.columns.push_back(columns[at].finish());
  }
  return table;
}

}  // namespace jiffy::io
