#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {

inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

/// What a cell means under each of two conventions, or `kNoValue` under one that it rules out. So
/// 1,234 is {1234, 1.234}, 1,5 is {none, 1.5}, and 15 is {15, 15}.
struct Reading {
  /// With a decimal point, or with the month first.
  double first = kNoValue;
  /// With a decimal comma, or with the day first.
  double second = kNoValue;
  /// Lasts as long as the program.
  std::string_view unit = {};
  bool guesses_century = false;
  /// As in 24-01-31.
  bool could_start_with_year = false;

  /// Whether either convention makes sense of the cell.
  explicit operator bool() const { return !std::isnan(first) || !std::isnan(second); }
};

Reading read_number(std::string_view cell);
/// In days since 1970.
Reading read_date(std::string_view cell);
/// Likewise, from a spreadsheet's count of days since 1899-12-30.
Reading read_serial_date(std::string_view cell);

/// Whether the cell is empty, or a program's own mark such as #REF!, which names nothing else.
bool is_surely_missing(std::string_view cell);
/// Whether it could be missing in a column of this kind. "None" could only if that is not text.
bool is_missing(std::string_view cell, ColumnKind kind);

/// Whether an option's list has the cell, in any case.
bool is_listed(std::string_view cell, std::span<const std::string> spellings);

/// The kind that the cell suggests for its column, if it is not missing from some kind.
std::optional<ColumnKind> kind_of(std::string_view cell);

}  // namespace jiffy::io::csv
