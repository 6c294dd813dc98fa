#include "io/csv/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/csv/cells.hpp"
#include "io/csv/fault.hpp"
#include "io/csv/text.hpp"

namespace jiffy::io::csv {
namespace {

constexpr std::size_t kLongestFooter = 20;

/// Checks that each row has the header's width, but for delimiters that trail either of them.
class Widths {
 public:
  Widths(const std::string& path, const Record& header)
      : path_(&path), header_line_(header.line), header_(header.fields.size()), named_(header_) {
    while (header.fields[named_ - 1].empty()) --named_;
  }

  void fit(Record& row) {
    const std::size_t width = row.fields.size();
    if (first_line_ == 0) {
      first_line_ = row.line;
      first_ = width;
    }
    if (width == header_ && first_ <= header_) return;
    if (width < named_) refuse_width(row, "the header", header_line_, header_);
    for (std::size_t at = header_; at < width; ++at) {
      if (!row.fields[at].empty()) refuse_width(row, "the header", header_line_, header_);
    }
    // An extra empty cell in only some rows may be the last cell, pushed along by a stray comma.
    if (width != first_ && std::max(width, first_) > header_) {
      refuse_width(row, "the row", first_line_, first_);
    }
    row.fields.resize(header_);
  }

 private:
  [[noreturn]] void refuse_width(const Record& row, std::string_view other, std::int64_t line,
                                 std::size_t width) const {
    const std::size_t cells = row.fields.size();
    refuse_until_set(
        Option::delimiter, *path_,
        fmt::format("line {}, column {}: the row has {} cell{}, but {} on line {} has {}", row.line,
                    std::min(cells, width) + 1, cells, cells == 1 ? "" : "s", other, line, width));
  }

  const std::string* path_;
  std::int64_t header_line_;
  std::size_t header_;
  std::size_t named_;
  std::int64_t first_line_ = 0;
  std::size_t first_ = 0;
};

std::string_view first_filled(const Record& record) {
  return *std::ranges::find_if_not(record.fields, &std::string_view::empty);
}

/// A label such as "Total", then numbers, and nothing in the other columns of text.
bool is_total(const Record& record, std::span<const std::optional<ColumnKind>> kinds) {
  static constexpr auto kLabels = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"});
  std::string_view label = first_filled(record);
  const char* const labelled = label.data();
  if (label.ends_with(':')) label.remove_suffix(1);
  if (label.size() < 3 || is_digit(label[0]) || record.fields.size() < 2 ||
      std::ranges::none_of(kLabels, [&](std::string_view each) { return spells(label, each); })) {
    return false;
  }
  for (std::size_t at = 0; at < std::min(kinds.size(), record.fields.size()); ++at) {
    const std::string_view cell = record.fields[at];
    if (kinds[at] != ColumnKind::number && !cell.empty() && cell.data() != labelled) return false;
  }
  return true;
}

/// A line such as "Source: ...", if something sets it apart from the rows above.
bool is_remark(const Record& record, std::size_t width, bool is_set_apart) {
  if (record.fields[0].starts_with('#') && record.fields.size() < width) return true;
  return is_set_apart && width > 1 && (width > 2 || record.fields.size() == 1) &&
         record.filled() == 1 && kind_of(record.fields[0]) == ColumnKind::text;
}

}  // namespace

void read_rows(RecordReader& reader, const Record& header,
               std::span<const std::optional<ColumnKind>> kinds, std::vector<std::string>& notes,
               const std::function<void(const Record&)>& add) {
  const std::size_t width = header.fields.size();
  Widths widths(reader.path(), header);
  std::int64_t rows = 0;
  bool has_totals_as_rows = false;
  const auto add_row = [&](Record& row) {
    widths.fit(row);
    add(row);
    ++rows;
  };
  // Records that are not rows if the file ends with them.
  std::vector<Record> footer;
  // The empty records since the last that was not, and the first of those with delimiters in it.
  std::int64_t gap = 0;
  std::int64_t gap_line = 0;
  std::int64_t skipped_line = 0;

  for (Record record; reader.next(record);) {
    if (record.is_empty() && !(width == 1 && record.has_quotes)) {
      if (gap_line == 0 && record.fields.size() > 1) gap_line = record.line;
      ++gap;
      continue;
    }
    if (width > 1 && footer.size() < kLongestFooter &&
        ((rows > 1 && !has_totals_as_rows && is_total(record, kinds)) ||
         (rows > 0 && is_remark(record, width, gap > 0 || !footer.empty())))) {
      record.keep();
      footer.push_back(std::exchange(record, {}));
    } else {
      for (Record& held : footer) {
        has_totals_as_rows = has_totals_as_rows || is_total(held, kinds);
        add_row(held);
      }
      footer.clear();
      for (; width == 1 && gap > 0; --gap) add({.fields = {""}, .line = record.line - gap});
      if (width > 1 && skipped_line == 0) skipped_line = gap_line;
      add_row(record);
    }
    gap = gap_line = 0;
  }

  if (skipped_line != 0) {
    notes.push_back(
        fmt::format("rows of empty cells are left out, the first on line {}", skipped_line));
  }
  for (const Record& held : footer) {
    notes.push_back(fmt::format("line {} ({}) is left out, as a total or a remark below the table",
                                held.line, quote(first_filled(held))));
  }
}

}  // namespace jiffy::io::csv
