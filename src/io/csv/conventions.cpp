#include "io/csv/conventions.hpp"

#include <set>
#include <string>

namespace jiffy::io::csv {
namespace {

/// What the columns of this kind agree on, of those that know.
std::optional<Convention> agreed(std::span<const ColumnBuilder> columns, ColumnKind kind) {
  std::set<Convention> known;
  for (const ColumnBuilder& column : columns) {
    if (column.kind() == kind && column.convention()) known.insert(*column.convention());
  }
  return known.size() == 1 ? std::optional(*known.begin()) : std::nullopt;
}

std::optional<Convention> given(ColumnKind kind, std::optional<char> delimiter,
                                const Conventions& fallback) {
  if (kind == ColumnKind::date) {
    if (!fallback.dayfirst) return std::nullopt;
    return *fallback.dayfirst ? Convention::second : Convention::first;
  }
  // Another delimiter shows that the file was saved with other settings.
  if (!fallback.decimal || (delimiter && fallback.delimiter && delimiter != fallback.delimiter)) {
    return std::nullopt;
  }
  return fallback.decimal == '.' ? Convention::first : Convention::second;
}

std::optional<Convention> customary(const ColumnBuilder& column, std::optional<char> delimiter) {
  const std::string cell = fold_text(column.doubt()->cell);
  if (column.kind() == ColumnKind::date) {
    // Those who write 03.04.2020 put the day first.
    const bool has_dots =
        cell.find_first_of("/-") > cell.find('.', cell.find_first_of("0123456789"));
    if (has_dots) return Convention::second;
    return std::nullopt;
  }
  // Between commas, 1.234 is what every program means by it, and so is $1,234. But a unit shows
  // that the cell was formatted for people, and to many of them 1.234 € is over a thousand.
  const std::string& unit = column.column().unit;
  const bool is_plain = cell.find(',') == std::string::npos && (unit.empty() || unit == "%");
  const bool is_english = is_plain || unit == "$" || unit == "£";
  if (delimiter.value_or(',') == ',' && is_english) return Convention::first;
  return std::nullopt;
}

std::optional<Convention> settle_kind(std::span<ColumnBuilder> columns, ColumnKind kind,
                                      std::optional<char> delimiter, const Conventions& fallback) {
  const std::optional<Convention> shown = agreed(columns, kind);
  const std::optional<Convention> earlier = given(kind, delimiter, fallback);
  for (ColumnBuilder& column : columns) {
    if (column.kind() != kind || column.doubt() == nullptr) continue;
    const std::optional<Convention> custom = customary(column, delimiter);
    const std::optional<Convention> convention = shown ? shown : earlier ? earlier : custom;
    // 03.11.2020 after a table of 1/13/2020 is more likely someone else's way of writing.
    const bool is_disputed = kind == ColumnKind::date && !shown && custom && custom != convention;
    if (!convention || is_disputed) column.refuse_doubt();
    column.settle(*convention);
  }
  return agreed(columns, kind);
}

}  // namespace

Conventions settle_conventions(std::span<ColumnBuilder> columns, std::optional<char> delimiter,
                               const Conventions& fallback) {
  Conventions found{.delimiter = delimiter};
  if (const auto mark = settle_kind(columns, ColumnKind::number, delimiter, fallback)) {
    found.decimal = mark == Convention::first ? '.' : ',';
  }
  if (const auto order = settle_kind(columns, ColumnKind::date, delimiter, fallback)) {
    found.dayfirst = order == Convention::second;
  }
  return found;
}

}  // namespace jiffy::io::csv
