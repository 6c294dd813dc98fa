#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <new>
#include <ranges>
#include <span>

#include "io/csv/column.hpp"
#include "io/csv/conventions.hpp"
#include "io/csv/fault.hpp"
#include "io/csv/layout.hpp"
#include "io/csv/names.hpp"
#include "io/csv/records.hpp"
#include "io/csv/rows.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {
namespace {

void check_options(const CsvOptions& options) {
  if (const std::optional<char> delimiter = options.delimiter) {
    const auto byte = static_cast<unsigned char>(*delimiter);
    if (byte == 0 || byte >= 0x80 || byte == '"' || byte == '\r' || byte == '\n' ||
        std::isalnum(byte) != 0) {
      throw Error(
          fmt::format("read_csv: byte {} cannot be the delimiter; use one such as ';'", byte));
    }
  }
  for (const std::optional<char> mark : {options.decimal, options.fallback.decimal}) {
    if (mark && mark != '.' && mark != ',') {
      throw Error("read_csv: the decimal mark must be '.' or ',', not " + quote({&*mark, 1}));
    }
  }
  if (options.match_case && options.ignore_case) {
    throw Error("read_csv: match_case and ignore_case contradict each other; set one of them");
  }
  if (options.header_line && options.header_line < 1) {
    throw Error(fmt::format("read_csv: header_line counts from 1, so it cannot be {}",
                            *options.header_line));
  }
}

Record read_header(RecordReader& reader, const CsvOptions& options) {
  for (Record header; reader.next(header);) {
    if (header.is_empty()) continue;
    header.keep();
    return header;
  }
  if (!options.header_line) refuse(reader.path(), "the file is empty");
  refuse_until_set(Option::header_line, reader.path(),
                   fmt::format("there is nothing from line {} on", *options.header_line));
}

/// The columns' names and places. One that the header does not name is named for its place.
std::vector<Column> name_columns(const Record& header) {
  std::vector<Column> columns(header.fields.size());
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const std::string_view name = header.fields[at];
    columns[at].name = name.empty() ? fmt::format("column {}", at + 1) : std::string(name);
    columns[at].place = static_cast<std::int64_t>(at) + 1;
  }
  return columns;
}

/// The last column is the last with a name, or any after it that turns out not to be empty.
void mark_labels(std::span<ColumnBuilder> builders, const Record& header, const ColumnNames& names,
                 const std::string& name) {
  const std::span<const std::size_t> named = names.find(name);
  for (ColumnBuilder& builder : std::views::reverse(builders)) {
    const auto at = static_cast<std::size_t>(builder.column().place - 1);
    if (name.empty() || std::ranges::count(named, at) > 0) builder.keep_spellings();
    if (name.empty() && !header.fields[at].empty()) return;
  }
}

/// A builder for each column that the options ask for.
std::vector<ColumnBuilder> start_columns(const std::string& path, const Record& header,
                                         const Layout& layout, const CsvOptions& options) {
  const std::vector<Column> columns = name_columns(header);
  const ColumnNames names(columns);
  std::vector<bool> is_wanted(columns.size(), options.usecols.empty());
  const auto choose = [&](const std::vector<std::string>& chosen, Option option) {
    for (const std::string& name : chosen) {
      const std::span<const std::size_t> found = names.find(name);
      if (found.empty() || columns[found.front()].name != columns[found.back()].name) {
        refuse_until_set(option, path, names.describe_absence(name));
      }
      for (const std::size_t at : found) is_wanted[at] = option == Option::usecols;
    }
  };
  choose(options.usecols, Option::usecols);
  choose(options.drop, Option::drop);
  std::vector<std::optional<ColumnKind>> forced(columns.size());
  for (const auto& [name, kind] : options.kinds) {
    for (const std::size_t at : names.find(name)) forced[at] = kind;
  }

  std::vector<ColumnBuilder> builders;
  builders.reserve(std::ranges::count(is_wanted, true));
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (!is_wanted[at]) continue;
    if (const std::size_t first = names.find(columns[at].name).front(); first != at) {
      refuse(path, "line {}, column {}: column {} is also named {}; rename one, or drop both",
             header.line, at + 1, first + 1, quote(columns[at].name));
    }
    const std::optional<ColumnKind> usual =
        at < layout.kinds.size() ? layout.kinds[at] : std::nullopt;
    builders.emplace_back(path, options, columns[at], forced[at] ? forced[at] : usual,
                          forced[at].has_value());
  }
  if (options.labels) mark_labels(builders, header, names, *options.labels);
  return builders;
}

/// A record is left out as a total only if the sums bear its label out: Total is also a company.
void check_total(const std::string& path, const Record& total,
                 std::span<const ColumnBuilder> columns) {
  bool has_number = false;
  for (const ColumnBuilder& column : columns) {
    const auto at = static_cast<std::size_t>(column.column().place - 1);
    const auto adds_up =
        at < total.fields.size() ? column.adds_up_to(total.fields[at]) : std::nullopt;
    if (adds_up == true) return;
    has_number = has_number || adds_up.has_value();
  }
  if (!has_number) return;
  refuse(path,
         "line {} is labelled as a total, but has no column's sum or mean; delete it, or move it "
         "above another row if it is a row",
         total.line);
}

Table read_table(const std::string& path, const CsvOptions& options) {
  RecordReader reader(path, options.encoding);
  const Layout layout = find_layout(reader, options);
  Record header = read_header(reader, options);
  if (layout.has_row_names) header.fields.insert(header.fields.begin(), "");
  std::vector<ColumnBuilder> columns = start_columns(path, header, layout, options);

  Table table;
  if (layout.first_line < layout.header_line) {
    table.notes.push_back(fmt::format(
        "line {} is read as the header, and what is above it is left out", header.line));
  }
  if (layout.has_row_names) {
    table.notes.emplace_back("the header is one name short, so column 1 is taken to name the rows");
  }
  const auto add_row = [&](const Record& row) {
    for (ColumnBuilder& column : columns)
      column.add(row.fields[column.column().place - 1], row.line);
    table.lines.push_back(row.line);
  };
  auto [units, totals] = read_rows(reader, header, layout.kinds, table.notes, add_row);
  units.resize(header.fields.size());

  table.conventions = settle_conventions(columns, layout.delimiter, options.fallback);
  if (!totals.empty()) check_total(path, totals.back(), columns);
  table.columns.reserve(columns.size());
  for (ColumnBuilder& column : columns) {
    // Spreadsheets save empty columns beside a table.
    if (header.fields[column.column().place - 1].empty() && column.is_blank()) continue;
    Column& added = table.columns.emplace_back(column.finish(table.lines, table.notes));
    if (added.unit.empty()) added.unit = units[added.place - 1];
  }
  return table;
}

}  // namespace
}  // namespace jiffy::io::csv

namespace jiffy::io {

Table read_csv(const std::string& path, const CsvOptions& options) {
  csv::check_options(options);
  try {
    return csv::read_table(path, options);
  } catch (const std::bad_alloc&) {
    refuse(path, "the table does not fit in memory; read fewer columns, or split the file");
  }
}

}  // namespace jiffy::io
