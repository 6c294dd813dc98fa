#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/categories.hpp"
#include "io/csv/cells.hpp"
#include "io/csv/fault.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {

/// Which of a `Reading`'s two values is meant.
enum class Convention : std::uint8_t { first, second };

/// A cell that a message may have to show. There is none while the line is 0.
struct Witness {
  std::string cell = {};
  std::int64_t line = 0;
};

/// Gathers one column. Until a cell rules one convention out, it keeps the values under both.
class ColumnBuilder {
 public:
  /// `column` has the name and the place. A kind that `is_forced` is never doubted. Without any,
  /// the first cell that is not missing decides. `path` and `options` must outlast the builder.
  ColumnBuilder(const std::string& path, const CsvOptions& options, Column column,
                std::optional<ColumnKind> kind, bool is_forced);

  const Column& column() const { return column_; }
  std::optional<ColumnKind> kind() const { return kind_; }
  /// Whether every cell so far was empty.
  bool is_blank() const;

  /// Has numbers and dates keep their spellings. Call it before `add`.
  void keep_spellings() { keeps_spellings_ = true; }

  void add(std::string_view cell, std::int64_t line);

  /// Whether the cell is about the sum or the mean of the column, if both are numbers.
  std::optional<bool> adds_up_to(std::string_view cell) const;

  /// As an option gave it, a cell showed it, or `settle` chose it.
  std::optional<Convention> convention() const { return convention_; }
  /// The first cell that has two meanings, unless the convention is known.
  const Witness* doubt() const { return convention_ || doubt_.line == 0 ? nullptr : &doubt_; }
  void settle(Convention convention);
  [[noreturn]] void refuse_doubt() const;

  Column finish(std::span<const std::int64_t> lines, std::vector<std::string>& notes);

 private:
  void start(ColumnKind kind);
  void add_text(std::string_view cell, std::int64_t line);
  void add_spelling(std::string_view cell);
  void add_value(const Reading& reading, std::string_view cell, std::int64_t line);
  void add_while_in_doubt(const Reading& reading, std::string_view cell, std::int64_t line);
  void check_unit(const Reading& reading, std::string_view cell, std::int64_t line);
  void check_is_text(std::span<const std::int64_t> counts,
                     std::span<const std::int64_t> lines) const;
  void check_short_years() const;
  void finish_text(std::span<const std::int64_t> lines, std::vector<std::string>& notes);

  Option convention_option() const;
  std::string locate(std::string_view cell, std::int64_t line) const;
  std::string describe(std::string_view note) const;
  [[noreturn]] void refuse_kind(std::string_view cell, std::int64_t line) const;
  [[noreturn]] void refuse_convention(std::string_view cell, std::int64_t line) const;

  std::optional<ColumnKind> kind_;
  std::optional<Convention> convention_;
  bool is_forced_;
  bool keeps_spellings_ = false;
  /// Whether a date with a year of two digits could only have it last.
  bool shows_year_last_ = false;
  /// The numbers or dates, or positions in `spellings_`.
  std::vector<double> values_;
  /// The values under the second convention, while there is doubt.
  std::vector<double> alternatives_;
  Dictionary spellings_;
  /// Of numbers or dates: positions in `spellings_`, up to the last cell that has one.
  std::vector<std::int64_t> written_;
  /// The first cells to show the convention, to have two meanings, to have a unit, to be a
  /// number other than 0 with no unit, and to have a year of two digits.
  Witness proof_, doubt_, with_unit_, bare_, short_year_;
  /// The first cell like 007, which may be a code.
  std::string padded_;
  Column column_;
  const std::string* path_;
  const CsvOptions* options_;
};

}  // namespace jiffy::io::csv
