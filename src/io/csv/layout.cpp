#include "io/csv/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "io/csv/cells.hpp"
#include "io/csv/fault.hpp"
#include "io/csv/text.hpp"

namespace jiffy::io::csv {
namespace {

using Records = std::span<const Record>;

constexpr std::array kDelimiters{',', ';', '\t', '|'};
/// A delimiter for a file of one column: ASCII's unit separator.
constexpr char kUnusedDelimiter = '\x1F';

bool is_value(std::optional<ColumnKind> kind) { return kind && kind != ColumnKind::text; }

/// The later half, which a title is unlikely to reach into.
Records body_of(Records records) { return records.subspan(records.size() / 2); }

std::size_t usual_width(Records records) {
  std::map<std::size_t, std::size_t> counts;
  for (const Record& record : body_of(records)) ++counts[record.fields.size()];
  std::pair<std::size_t, std::size_t> best;
  for (const auto& [width, count] : counts) best = std::max(best, {count, width});
  return best.second;
}

/// A tie goes against text, so that the word among numbers is the one that is blamed.
Kinds usual_kinds(Records records, std::size_t width) {
  Kinds kinds(width);
  for (std::size_t column = 0; column < width; ++column) {
    std::array<int, 3> counts{};
    const auto count = [&](ColumnKind kind) -> int& { return counts[static_cast<int>(kind)]; };
    for (const Record& record : records) {
      if (column >= record.fields.size()) continue;
      if (const std::optional<ColumnKind> kind = kind_of(record.fields[column])) ++count(*kind);
    }
    const ColumnKind most =
        std::ranges::max({ColumnKind::number, ColumnKind::date, ColumnKind::text}, {}, count);
    if (count(most) > 0) kinds[column] = most;
  }
  return kinds;
}

/// How well a delimiter splits the sample.
struct Fit {
  char delimiter = 0;
  /// The records that have the usual width, if that is more than one field, and the first of them.
  std::size_t rows = 0;
  std::int64_t first_line = 0;
  /// The records that have another width.
  std::int64_t misfits = 0;
  /// The quotes left in the fields. A delimiter that is inside them leaves them all.
  std::int64_t quotes = 0;
  /// The share of numbers and dates in the last record that fits.
  double values = 0;
  /// The fields of the sample's first record.
  std::size_t first_width = 0;
};

Fit fit_of(RecordReader& reader, char delimiter) {
  reader.set_delimiter(delimiter);
  const std::vector<Record> records = reader.sample();
  const std::size_t width = usual_width(records);
  Fit fit{.delimiter = delimiter, .first_width = records.empty() ? 0 : records[0].fields.size()};
  const Record* last = nullptr;
  for (const Record& record : records) {
    if (width < 2 || record.fields.size() != width) continue;
    if (fit.rows++ == 0) fit.first_line = record.line;
    for (const std::string_view field : record.fields) fit.quotes += std::ranges::count(field, '"');
    last = &record;
  }
  if (last != nullptr) {
    fit.misfits = static_cast<std::int64_t>(records.size() - fit.rows);
    fit.values = static_cast<double>(std::ranges::count_if(last->fields, is_value, kind_of)) /
                 static_cast<double>(last->filled());
  }
  return fit;
}

/// Whether whole lines are values, such as 1,5 or May 3, 2020, under a name that has no comma.
bool has_one_column_of_values(RecordReader& reader) {
  reader.set_delimiter(kUnusedDelimiter);
  const std::vector<Record> records = reader.sample();
  if (records.size() < 2 || records[0].fields[0].find(',') != std::string_view::npos) return false;
  return std::ranges::none_of(Records(records).subspan(1), [](const Record& record) {
    return kind_of(record.fields[0]) == ColumnKind::text;
  });
}

/// Whether it starts as R's `write.table` does: with names in quotes, and spaces between them.
bool has_quoted_names_between_spaces(RecordReader& reader) {
  reader.set_delimiter(' ');
  const std::vector<Record> records = reader.sample();
  if (records.size() < 2 || records[0].quoted != records[0].fields.size()) return false;
  const std::size_t names = records[0].quoted;
  const Record& row = records[1];
  return (names > 1 && row.fields.size() == names) ||
         (row.quoted > 0 && row.fields.size() == names + 1);
}

std::string describe_delimiter(char delimiter) {
  return delimiter == '\t' ? "tabs" : quote({&delimiter, 1});
}

std::optional<char> find_delimiter(RecordReader& reader) {
  if (has_quoted_names_between_spaces(reader)) return ' ';
  std::array<Fit, kDelimiters.size()> fits;
  std::ranges::transform(kDelimiters, fits.begin(),
                         [&](char each) { return fit_of(reader, each); });
  const std::size_t most = std::ranges::max(fits, {}, &Fit::rows).rows;
  // The true delimiter splits the header too, so it starts earliest, even if later rows are broken.
  const auto evenness = [&](const Fit& fit) {
    return std::tuple(2 * fit.rows > most, -fit.first_line, -fit.misfits, -fit.quotes);
  };
  const Fit best = std::ranges::max(fits, {}, [&](const Fit& fit) {
    return std::tuple(evenness(fit), fit.values, fit.first_width);
  });
  for (const Fit& fit : fits) {
    const bool is_rival = fit.rows > 0 && fit.delimiter != best.delimiter;
    if (!is_rival || evenness(fit) != evenness(best)) continue;
    // That commas give more numbers proves nothing: they split decimal commas into numbers too.
    if (fit.values < best.values && best.delimiter != ',') continue;
    refuse_until_set(
        Option::delimiter, reader.path(),
        fmt::format("line {}: the cells could be separated by {} or by {}", fit.first_line,
                    describe_delimiter(best.delimiter), describe_delimiter(fit.delimiter)));
  }
  if (best.first_width > 1) return best.delimiter;
  if (best.rows == 0) return std::nullopt;
  if (best.delimiter == ',' && has_one_column_of_values(reader)) return std::nullopt;
  return best.delimiter;
}

/// How many of the columns of numbers and dates have words in this record, and how many values.
struct Labels {
  std::size_t words = 0;
  std::size_t values = 0;

  bool are_names() const { return words > 0 && values == 0; }
};

Labels labels_of(const Record& record, const Kinds& kinds) {
  Labels labels;
  for (std::size_t at = 0; at < std::min(kinds.size(), record.fields.size()); ++at) {
    if (!is_value(kinds[at])) continue;
    const std::optional<ColumnKind> kind = kind_of(record.fields[at]);
    if (kind) ++(kind == ColumnKind::text ? labels.words : labels.values);
  }
  return labels;
}

/// The header's position among the records. Above it may be titles, comments and group names.
std::size_t find_header(Records records) {
  const std::size_t width = usual_width(records);
  const Kinds kinds = usual_kinds(body_of(records), width);
  std::size_t fullest = 0;
  for (const Record& record : body_of(records)) {
    if (record.fields.size() == width) fullest = std::max(fullest, record.filled());
  }
  const auto is_title = [&](const Record& record, const Record& next) {
    const std::size_t filled = record.filled();
    const bool is_above_names = labels_of(next, kinds).are_names() && next.fields.size() >= width;
    const bool is_above_comment =
        next.fields[0].starts_with('#') && labels_of(next, kinds).values == 0;
    if (record.fields[0].starts_with('#') &&
        (record.fields.size() != width || is_above_comment || is_above_names)) {
      return true;
    }
    if (is_above_names &&
        (filled < next.filled() || (filled == next.filled() && next.line > record.line + 1))) {
      return true;
    }
    // pandas and R give the column of row names no name.
    if (record.fields[0].empty() && filled + 1 == fullest && record.fields.size() == width) {
      return false;
    }
    return 2 * filled <= fullest;
  };
  std::size_t at = 0;
  while (at + 1 < records.size() && is_title(records[at], records[at + 1])) ++at;
  // If that leads to data, what was passed over was the header after all.
  const Labels labels = labels_of(records[at], kinds);
  return at > 0 && labels.words == 0 && labels.values > 0 && at + 1 < records.size() &&
                 labels_of(records[0], kinds).are_names()
             ? 0
             : at;
}

/// Whether the numbers in a header count up by one, as years or positions do.
bool counts_up(const Record& header) {
  std::vector<double> numbers;
  for (const std::string_view field : header.fields) {
    if (const Reading number = read_number(field)) numbers.push_back(number.first);
  }
  const bool are_years = numbers.size() > 1 && numbers.front() >= 1900 && numbers.back() <= 2100;
  const auto jumps = [](double number, double next) { return next != number + 1; };
  return (are_years || numbers.size() > 3) &&
         std::ranges::adjacent_find(numbers, jumps) == numbers.end();
}

bool is_digits(std::string_view cell) {
  return !cell.empty() && std::ranges::all_of(cell, is_digit);
}

/// Whether every row has one cell more than the header, and starts with a name of its own.
bool has_row_names(const Record& header, Records rows, char delimiter) {
  const auto all_rows = [&](auto holds) { return std::ranges::all_of(rows, holds); };
  std::set<std::string_view> names;
  const auto is_named = [&](const Record& row) {
    const std::string_view name = row.fields[0];
    return row.fields.size() == header.fields.size() + 1 && names.insert(name).second &&
           (is_digits(name) || kind_of(name) != ColumnKind::number);
  };
  if (rows.empty() || !all_rows(is_named)) return false;
  if (all_rows([](const Record& row) { return row.fields.back().empty(); })) return false;
  if (delimiter != ',') return true;
  if (header.quoted == header.fields.size() && rows[0].quoted > 0) return true;
  // A decimal comma that is not in quotes gives each row one cell more too.
  const bool are_numbered = rows.size() > 2 && all_rows([&](const Record& row) {
                              return row.fields[0] == std::to_string(&row - rows.data() + 1);
                            });
  for (std::size_t at = are_numbered ? 1 : 0; at < header.fields.size(); ++at) {
    const auto is_split_here = [&](const Record& row) {
      return read_number(fmt::format("{},{}", row.fields[at], row.fields[at + 1])).second ==
             read_number(fmt::format("{}.{}", row.fields[at], row.fields[at + 1])).first;
    };
    if (all_rows(is_split_here)) return false;
  }
  return true;
}

/// Whether each of the header's cells comes again in its column, as a row's would. One or two
/// may do so by chance.
bool recurs(const Record& header, Records rows) {
  for (std::size_t at = 0; at < header.fields.size(); ++at) {
    const auto repeats_it = [&](const Record& row) {
      return at < row.fields.size() && row.fields[at] == header.fields[at];
    };
    if (std::ranges::none_of(rows, repeats_it)) return false;
  }
  return header.fields.size() > 2;
}

}  // namespace

Layout find_layout(RecordReader& reader, const CsvOptions& options) {
  if (options.header_line) reader.skip_to(*options.header_line);
  Layout layout{.delimiter = options.delimiter ? options.delimiter : reader.declared_delimiter()};
  if (!layout.delimiter) layout.delimiter = find_delimiter(reader);
  reader.set_delimiter(layout.delimiter.value_or(kUnusedDelimiter));

  std::vector<Record> records = reader.sample();
  if (records.empty()) return layout;
  const std::size_t at = options.header_line ? 0 : find_header(records);
  Record& header = records[at];
  const Records rows = Records(records).subspan(at + 1);
  layout.first_line = records[0].line;
  layout.header_line = header.line;
  layout.has_row_names = has_row_names(header, rows, layout.delimiter.value_or(kUnusedDelimiter));
  if (layout.has_row_names) header.fields.insert(header.fields.begin(), "");
  layout.kinds = usual_kinds(rows, header.fields.size());

  // A file with no header would lose its first row.
  const Labels labels =
      labels_of(header, at + 1 < records.size() ? layout.kinds
                                                : usual_kinds({&header, 1}, header.fields.size()));
  if (!options.header_line && labels.words == 0 && labels.values > 0 && !counts_up(header)) {
    refuse_until_set(Option::header_line, reader.path(),
                     fmt::format("line {} holds numbers or dates, not names", header.line));
  }
  if (!options.header_line && labels.words + labels.values == 0 && recurs(header, rows)) {
    refuse_until_set(
        Option::header_line, reader.path(),
        fmt::format("line {} looks like a row, since its cells all come again below", header.line));
  }
  reader.skip_to(header.line);
  return layout;
}

}  // namespace jiffy::io::csv
