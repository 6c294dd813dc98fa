#include "io/csv/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "io/csv/cells.hpp"
#include "io/csv/fault.hpp"
#include "io/csv/text.hpp"

namespace jiffy::io::csv {
namespace {

constexpr std::size_t kLongestFooter = 20;
/// The unnamed cells that a row may lack. Without a limit, a small file could fill the memory.
constexpr std::size_t kMostPadding = 32;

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
    if (width < named_ || width + kMostPadding < header_)
      refuse_width(row, "the header", header_line_, header_);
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

/// A lone pair of quotes is a record with none.
std::string_view first_filled(const Record& record) {
  const auto found = std::ranges::find_if_not(record.fields, &std::string_view::empty);
  return found == record.fields.end() ? "" : *found;
}

/// A label such as "Total", then numbers, and nothing in the other columns of text.
bool is_total(const Record& record, const Kinds& kinds) {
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

/// Such as "mm" and "[g]" over the numbers, and nothing else.
bool is_units(const Record& record, const Kinds& kinds) {
  bool has_unit = false;
  for (std::size_t at = 0; at < std::min(kinds.size(), record.fields.size()); ++at) {
    const std::string_view cell = record.fields[at];
    const std::optional<ColumnKind> kind = kind_of(cell);
    // A dash is the unit of a pure number. A row of missing values would have one in every cell.
    has_unit = has_unit || (cell == "-" && kinds[at] == ColumnKind::number &&
                            record.filled() < record.fields.size());
    if (!kind) continue;
    const bool is_unit = cell.find_first_of("([") == 0 || read_number(fmt::format("1 {}", cell));
    if (kinds[at] != ColumnKind::number || kind != ColumnKind::text || !is_unit) return false;
    has_unit = true;
  }
  return has_unit;
}

std::string unit_in(std::string_view cell) {
  if (is_missing(cell, ColumnKind::number)) return "";
  if (cell.find_first_of("([") == 0) cell.remove_prefix(1);
  if (cell.ends_with(')') || cell.ends_with(']')) cell.remove_suffix(1);
  return std::string(trim(cell));
}

/// Takes every record below the header, and passes on those that are rows.
class RowFilter {
 public:
  RowFilter(const std::string& path, const Record& header, const Kinds& kinds,
            const std::function<void(const Record&)>& add)
      : widths_(path, header), width_(header.fields.size()), kinds_(kinds), add_(&add) {}

  void take(Record& record) {
    if (record.is_empty() && !(width_ == 1 && record.quoted > 0)) {
      // A blank line among wider rows is plainly no row, and needs no note.
      if (gap_line_ == 0 && (width_ == 1 || record.fields.size() > 1)) gap_line_ = record.line;
      ++gap_;
      return;
    }
    if (rows_ == 0 && units_line_ == 0 && is_units(record, kinds_)) {
      units_line_ = record.line;
      std::ranges::transform(record.fields, std::back_inserter(units_), unit_in);
    } else if (could_be_footer(record)) {
      record.keep();
      footer_.push_back(std::exchange(record, {}));
    } else {
      release_footer();
      close_gap(record.line);
      pass_on(record);
    }
    gap_ = gap_line_ = 0;
  }

  Margins take_margins() {
    std::erase_if(footer_, [&](const Record& held) { return !is_total(held, kinds_); });
    return {.units = std::move(units_), .totals = std::move(footer_)};
  }

  void add_notes(std::vector<std::string>& notes) const {
    if (units_line_ != 0) notes.push_back(fmt::format("line {} is read as units", units_line_));
    if (first_gap_line_ != 0) {
      notes.push_back(fmt::format("empty rows are {}, the first on line {}",
                                  width_ == 1 ? "read as missing values" : "left out",
                                  first_gap_line_));
    }
    for (const Record& held : footer_) {
      notes.push_back(fmt::format("line {} ({}) is left out, as a total or a remark", held.line,
                                  quote(first_filled(held))));
    }
  }

 private:
  bool could_be_footer(const Record& record) const {
    if (rows_ == 0 || footer_.size() == kLongestFooter) return false;
    return (rows_ > 1 && !has_totals_as_rows_ && is_total(record, kinds_)) ||
           is_remark(record, width_, gap_ > 0 || !footer_.empty());
  }

  void release_footer() {
    for (Record& held : footer_) {
      has_totals_as_rows_ = has_totals_as_rows_ || is_total(held, kinds_);
      pass_on(held);
    }
    footer_.clear();
  }

  void close_gap(std::int64_t line) {
    if (first_gap_line_ == 0) first_gap_line_ = gap_line_;
    for (; width_ == 1 && gap_ > 0; --gap_) (*add_)({.fields = {""}, .line = line - gap_});
  }

  void pass_on(Record& row) {
    widths_.fit(row);
    (*add_)(row);
    ++rows_;
  }

  Widths widths_;
  std::size_t width_;
  Kinds kinds_;
  const std::function<void(const Record&)>* add_;
  std::int64_t rows_ = 0;
  /// Records that are rows only if another row follows them.
  std::vector<Record> footer_;
  bool has_totals_as_rows_ = false;
  /// How many empty records there are since the last that was not.
  std::int64_t gap_ = 0;
  /// Lines for the notes, or 0: in this gap, in any gap between rows, and of the units.
  std::int64_t gap_line_ = 0;
  std::int64_t first_gap_line_ = 0;
  std::int64_t units_line_ = 0;
  std::vector<std::string> units_;
};

}  // namespace

Margins read_rows(RecordReader& reader, const Record& header, const Kinds& kinds,
                  std::vector<std::string>& notes, const std::function<void(const Record&)>& add) {
  RowFilter filter(reader.path(), header, kinds, add);
  for (Record record; reader.next(record);) filter.take(record);
  filter.add_notes(notes);
  return filter.take_margins();
}

}  // namespace jiffy::io::csv
