#include "io/csv/column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/csv/text.hpp"
#include "io/file.hpp"
#include "jiffy/ops/creation.hpp"

namespace jiffy::io::csv {
namespace {

constexpr std::size_t kMostSpellings = 10'000'000;
/// Numbers with more spellings than this are amounts.
constexpr std::size_t kMostLabels = 100'000;
/// Text may have a number or a date in fewer than one of this many cells, as titles of books do.
constexpr std::int64_t kRowsForEachStrayValue = 20;

std::string_view describe_convention(ColumnKind kind, Convention convention) {
  const bool is_first = convention == Convention::first;
  if (kind == ColumnKind::date) return is_first ? "the month first" : "the day first";
  return is_first ? "a decimal point" : "a decimal comma";
}

}  // namespace

ColumnBuilder::ColumnBuilder(const std::string& path, const CsvOptions& options, Column column,
                             std::optional<ColumnKind> kind, bool is_forced)
    : is_forced_(is_forced), column_(std::move(column)), path_(&path), options_(&options) {
  if (kind) start(*kind);
}

bool ColumnBuilder::is_blank() const {
  return !kind_ && (spellings_.size() == 0 || (spellings_.size() == 1 && spellings_[0].empty()));
}

void ColumnBuilder::start(ColumnKind kind) {
  kind_ = kind;
  if (kind == ColumnKind::text) return;
  std::ranges::fill(values_, kNoValue);
  spellings_ = {};
  if (kind == ColumnKind::number && options_->decimal) {
    convention_ = options_->decimal == '.' ? Convention::first : Convention::second;
  } else if (kind == ColumnKind::date && options_->dayfirst) {
    convention_ = *options_->dayfirst ? Convention::second : Convention::first;
  }
}

void ColumnBuilder::add(std::string_view cell, std::int64_t line) {
  if (!options_->missing.empty() && is_listed(cell, options_->missing)) cell = "";
  if (!kind_ && !cell.empty()) {
    if (const std::optional<ColumnKind> kind = kind_of(cell)) start(*kind);
  }
  if (!kind_ || kind_ == ColumnKind::text) {
    add_text(cell, line);
    return;
  }
  if (!cell.empty()) {
    Reading reading = kind_ == ColumnKind::number ? read_number(cell) : read_date(cell);
    if (!reading && kind_ == ColumnKind::date && is_forced_) reading = read_serial_date(cell);
    if (reading) {
      if (keeps_spellings_) add_spelling(cell);
      add_value(reading, cell, line);
      return;
    }
    if (!is_missing(cell, *kind_)) refuse_kind(cell, line);
  }
  values_.push_back(kNoValue);
  if (!alternatives_.empty()) alternatives_.push_back(kNoValue);
}

void ColumnBuilder::add_text(std::string_view cell, std::int64_t line) {
  values_.push_back(static_cast<double>(spellings_.add(cell)));
  if (spellings_.size() > kMostSpellings) {
    refuse(*path_, "{} is past the limit of {} different texts; drop the column",
           locate(cell, line), kMostSpellings);
  }
}

void ColumnBuilder::add_spelling(std::string_view cell) {
  written_.resize(values_.size(), -1);
  written_.push_back(static_cast<std::int64_t>(spellings_.add(cell)));
  if (spellings_.size() <= kMostLabels) return;
  keeps_spellings_ = false;
  written_ = std::vector<std::int64_t>();
  spellings_ = {};
}

void ColumnBuilder::add_value(const Reading& reading, std::string_view cell, std::int64_t line) {
  if (reading.unit.empty() ? bare_.line == 0 : reading.unit != column_.unit) {
    check_unit(reading, cell, line);
  }
  if (reading.guesses_century) {
    if (short_year_.line == 0) short_year_ = {.cell = std::string(cell), .line = line};
    shows_year_last_ |= !reading.could_start_with_year;
  }
  if (cell.size() > 1 && cell[0] == '0' && is_digit(cell[1]) && padded_.empty()) padded_ = cell;
  if (convention_) {
    values_.push_back(convention_ == Convention::first ? reading.first : reading.second);
    if (std::isnan(values_.back())) refuse_convention(cell, line);
  } else if (reading.first == reading.second && alternatives_.empty()) {
    values_.push_back(reading.first);
  } else {
    add_while_in_doubt(reading, cell, line);
  }
}

void ColumnBuilder::add_while_in_doubt(const Reading& reading, std::string_view cell,
                                       std::int64_t line) {
  if (doubt_.line == 0) {
    doubt_ = {.cell = std::string(cell), .line = line};
    alternatives_ = values_;
  }
  values_.push_back(reading.first);
  alternatives_.push_back(reading.second);
  if (std::isnan(reading.first) || std::isnan(reading.second)) {
    proof_ = {.cell = std::string(cell), .line = line};
    settle(std::isnan(reading.first) ? Convention::second : Convention::first);
  }
}

void ColumnBuilder::settle(Convention convention) {
  convention_ = convention;
  if (convention == Convention::second) values_.swap(alternatives_);
  alternatives_ = std::vector<double>();
}

void ColumnBuilder::check_unit(const Reading& reading, std::string_view cell, std::int64_t line) {
  const auto refuse_beside = [&](const Witness& other) {
    refuse_until_set(Option::kinds, *path_,
                     fmt::format("{} is not in the same unit as {} on line {}", locate(cell, line),
                                 quote(other.cell), other.line));
  };
  if (!reading.unit.empty()) {
    if (with_unit_.line != 0) refuse_beside(with_unit_);
    with_unit_ = {.cell = std::string(cell), .line = line};
    column_.unit = reading.unit;
  } else if (reading.first != 0 && reading.second != 0) {
    bare_ = {.cell = std::string(cell), .line = line};
  }
  // Beside 12%, 0.5 could be a half or half of one per cent.
  if (column_.unit == "%" && bare_.line != 0) {
    refuse_beside(reading.unit.empty() ? with_unit_ : bare_);
  }
}

Column ColumnBuilder::finish(std::span<const std::int64_t> lines, std::vector<std::string>& notes) {
  if (!kind_) {
    bool has_words = false;
    for (std::size_t at = 0; at < spellings_.size(); ++at) {
      has_words = has_words || !is_missing_text(spellings_[at], *options_);
    }
    start(has_words ? ColumnKind::text : ColumnKind::number);
  }
  column_.kind = *kind_;
  if (kind_ == ColumnKind::text) {
    finish_text(lines, notes);
  } else {
    column_.values = asarray(values_);
  }
  if (short_year_.line != 0) {
    if (!is_forced_) check_short_years();
    notes.push_back(describe("the year is taken to come last, and its two digits as 1969 to 2068"));
  }
  if (keeps_spellings_ && kind_ != ColumnKind::text) {
    written_.resize(values_.size(), -1);
    column_.written = asarray(written_);
    for (std::size_t at = 0; at < spellings_.size(); ++at) {
      column_.spellings.emplace_back(spellings_[at]);
    }
  } else if (kind_ == ColumnKind::number && !padded_.empty()) {
    notes.push_back(describe(quote(padded_) + " is read as a number, without its leading zeros"));
  }
  if (column_.unit == "%") notes.push_back(describe("numbers stay in per cent, so 12% is 12"));
  values_ = std::vector<double>();
  return std::move(column_);
}

void ColumnBuilder::check_short_years() const {
  const std::string place = locate(short_year_.cell, short_year_.line);
  if (!shows_year_last_ && !options_->dayfirst && !options_->fallback.dayfirst) {
    refuse_until_set(Option::dayfirst, *path_,
                     place + " could have the year first, and then needs all four of its digits");
  }
  // Years on both sides of the turn from 2068 to 1969, as dates of birth are.
  constexpr double kStartOf1975 = 1826;
  constexpr double kStartOf2060 = 32'872;
  if (std::ranges::any_of(values_, [](double day) { return day < kStartOf1975; }) &&
      std::ranges::any_of(values_, [](double day) { return day >= kStartOf2060; })) {
    refuse(*path_,
           "{} is among years that would run from about 1969 to 2068; write all four digits",
           place);
  }
}

std::optional<bool> ColumnBuilder::adds_up_to(std::string_view cell) const {
  const Reading total = read_number(cell);
  if (kind_ != ColumnKind::number || !total) return std::nullopt;
  double sum = 0;
  double size = 0;
  double count = 0;
  for (const double value : values_) {
    if (std::isnan(value)) continue;
    sum += value;
    size += std::abs(value);
    ++count;
  }
  // The rows and the total may each have been rounded.
  const auto is_near = [&](double value) {
    return std::abs(value - sum) <= 0.01 * size || std::abs(value * count - sum) <= 0.01 * size;
  };
  return is_near(total.first) || is_near(total.second);
}

void ColumnBuilder::finish_text(std::span<const std::int64_t> lines,
                                std::vector<std::string>& notes) {
  std::vector<std::int64_t> counts(spellings_.size());
  for (const double spelling : values_) ++counts[static_cast<std::size_t>(spelling)];
  if (!is_forced_) check_is_text(counts, lines);
  Categories categories = merge_spellings(spellings_, counts, *options_);
  const Dictionary released = std::move(spellings_);
  std::vector<std::int64_t> positions(values_.size());
  std::ranges::transform(std::exchange(values_, {}), positions.begin(), [&](double spelling) {
    return categories.positions[static_cast<std::size_t>(spelling)];
  });
  column_.values = asarray(positions);
  column_.categories = std::move(categories.names);
  for (const std::string& note : categories.notes) notes.push_back(describe(note));
}

void ColumnBuilder::check_is_text(std::span<const std::int64_t> counts,
                                  std::span<const std::int64_t> lines) const {
  struct Tally {
    std::int64_t rows = 0;
    std::size_t first = 0;
  };
  Tally words;
  Tally values;
  for (std::size_t at = 0; at < spellings_.size(); ++at) {
    const std::optional<ColumnKind> kind = kind_of(spellings_[at]);
    if (!kind) continue;
    Tally& tally = kind == ColumnKind::text ? words : values;
    if (tally.rows == 0) tally.first = at;
    tally.rows += counts[at];
  }
  if (values.rows == 0 || values.rows * kRowsForEachStrayValue < values.rows + words.rows) return;
  const auto line_of = [&](const Tally& tally) {
    return lines[std::ranges::find(values_, static_cast<double>(tally.first)) - values_.begin()];
  };
  const std::string_view value = spellings_[values.first];
  refuse_until_set(Option::kinds, *path_,
                   fmt::format("{} is text, but {} on line {} is a {}",
                               locate(spellings_[words.first], line_of(words)), quote(value),
                               line_of(values), to_string(*kind_of(value))));
}

Option ColumnBuilder::convention_option() const {
  return kind_ == ColumnKind::date ? Option::dayfirst : Option::decimal;
}

std::string ColumnBuilder::locate(std::string_view cell, std::int64_t line) const {
  return fmt::format("line {}, column {} ({}): {}", line, column_.place, quote(column_.name),
                     quote(cell));
}

std::string ColumnBuilder::describe(std::string_view note) const {
  return fmt::format("column {} ({}): {}", column_.place, quote(column_.name), note);
}

void ColumnBuilder::refuse_kind(std::string_view cell, std::int64_t line) const {
  const std::string cause = fmt::format("{} is not a {}", locate(cell, line), to_string(*kind_));
  if (is_forced_) refuse(*path_, "{}; correct the cell, or leave it empty", cause);
  refuse_until_set(Option::kinds, *path_, cause + ", as others in the column are");
}

void ColumnBuilder::refuse_convention(std::string_view cell, std::int64_t line) const {
  const std::string cause = fmt::format("{} cannot be read with {}", locate(cell, line),
                                        describe_convention(*kind_, *convention_));
  if (proof_.line == 0) refuse_until_set(convention_option(), *path_, cause + ", as was asked");
  refuse_until_set(
      Option::kinds, *path_,
      fmt::format("{}, which {} on line {} has", cause, quote(proof_.cell), proof_.line));
}

void ColumnBuilder::refuse_doubt() const {
  const std::string place = locate(doubt_.cell, doubt_.line);
  if (kind_ == ColumnKind::date) {
    refuse_until_set(Option::dayfirst, *path_, place + " could have the day or the month first");
  }
  const Reading reading = read_number(doubt_.cell);
  refuse_until_set(Option::decimal, *path_,
                   fmt::format("{} could be {} or {}", place, reading.first, reading.second));
}

}  // namespace jiffy::io::csv
