#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <iterator>
#include <span>
#include <utility>

#include "base/os.hpp"
#include "base/utf8.hpp"
#include "io/csv/text.hpp"
#include "io/file.hpp"
#include "io/replacement.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {
namespace {

/// Appends one row's cell, which is nothing if the value is missing.
using CellWriter = std::function<void(std::string& text, std::size_t row)>;

template <class... Arguments>
[[noreturn]] void refuse_column(const Column& column, fmt::format_string<Arguments...> cause,
                                Arguments&&... arguments) {
  refuse("to_csv: column " + quote(column.name), cause, std::forward<Arguments>(arguments)...);
}

/// By OWASP's list of the ways in which a formula starts. A signed number is harmless, and so
/// are signs alone.
bool could_run_as_formula(std::string_view text) {
  if (text.find_first_of("\t\r\n") == 0) return true;
  const std::string plain = fold_text(text);
  if (plain.find_first_of("=+-@") != 0 || plain.find_first_not_of("+-") == std::string::npos) {
    return false;
  }
  if (text.size() < 2 || text.find_first_of("+-") != 0 || !is_digit(text[1])) return true;
  double number = 0;
  const char* const first = text.data();
  return os::read_double(first + 1, first + text.size(), number).ptr != first + text.size();
}

/// Spells out ASCII's and Latin-1's control characters, but for tabs and line breaks.
std::string without_controls(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Letter letter = first_letter(text);
    const std::size_t size = std::max<std::size_t>(letter.size, 1);
    const bool is_obeyed = letter.size > 0 && letter.code <= 0xFF && is_control(letter.code) &&
                           letter.code != '\t' && letter.code != '\r' && letter.code != '\n';
    result += is_obeyed ? fmt::format("\\x{:02x}", static_cast<unsigned>(letter.code))
                        : text.substr(0, size);
    text.remove_prefix(size);
  }
  return result;
}

std::string to_cell(const std::string& raw) {
  std::string text = without_controls(raw);
  const bool is_guarded = could_run_as_formula(text);
  // Every usual delimiter is quoted, since a reader has to guess which one is meant.
  if (!is_guarded && text.find_first_of("\",;|\t\r\n") == std::string::npos && trim(text) == text) {
    return text;
  }
  std::string cell = is_guarded ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

CellWriter text_writer(const Column& column) {
  if (!is_integer(column.values.dtype())) {
    refuse_column(column, "text needs integer positions in the categories, not {}",
                  to_string(column.values.dtype()));
  }
  std::vector<std::int64_t> positions = column.values.to_vector<std::int64_t>();
  for (const std::int64_t position : positions) {
    if (position >= -1 && position < std::ssize(column.categories)) continue;
    refuse_column(column, "{} is not a position in its {} categories, or -1", position,
                  column.categories.size());
  }
  std::vector<std::string> cells(column.categories.size());
  std::ranges::transform(column.categories, cells.begin(), to_cell);
  return [positions = std::move(positions), cells = std::move(cells)](std::string& text,
                                                                      std::size_t row) {
    if (positions[row] >= 0) text += cells[positions[row]];
  };
}

template <class T>
CellWriter number_writer(const Column& column) {
  return [values = column.values.to_vector<T>()](std::string& text, std::size_t row) {
    if (!std::isnan(values[row])) fmt::format_to(std::back_inserter(text), "{}", values[row]);
  };
}

/// ISO 8601, to the millisecond, with no more of the time than is needed.
CellWriter date_writer(const Column& column) {
  return [&column, values = column.values.to_vector<double>()](std::string& text, std::size_t row) {
    namespace chrono = std::chrono;
    constexpr chrono::sys_days kFirst = chrono::year(0) / 1 / 1;
    constexpr chrono::sys_days kEnd = chrono::year(10'000) / 1 / 1;
    if (std::isnan(values[row])) return;
    const chrono::sys_time<chrono::milliseconds> moment(
        chrono::milliseconds(std::llround(std::clamp(values[row], -1e7, 1e7) * 86'400'000)));
    if (moment < kFirst || moment >= kEnd) {
      refuse_column(column, "{} days since 1970 is outside the years 0 to 9999", values[row]);
    }
    const chrono::sys_days day = chrono::floor<chrono::days>(moment);
    const chrono::year_month_day date(day);
    const chrono::hh_mm_ss time(moment - day);
    text += fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                        static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
    if (moment == day) return;
    text += fmt::format(" {:02}:{:02}:{:02}", time.hours().count(), time.minutes().count(),
                        time.seconds().count());
    if (time.subseconds().count() != 0) text += fmt::format(".{:03}", time.subseconds().count());
  };
}

CellWriter cell_writer(const Column& column, const Column& first) {
  if (!column.values.has_value()) refuse_column(column, "it has no values");
  if (column.values.ndim() != 1) {
    refuse_column(column, "the values need one axis, not the shape {}",
                  to_string(column.values.shape()));
  }
  if (column.values.size() != first.values.size()) {
    refuse_column(column, "it has {} rows, but column {} has {}", column.values.size(),
                  quote(first.name), first.values.size());
  }
  if (column.kind == ColumnKind::text) return text_writer(column);
  if (column.kind == ColumnKind::date) return date_writer(column);
  if (!column.categories.empty()) refuse_column(column, "it has categories; make its kind text");
  const DType dtype = column.values.dtype();
  if (dtype == float64) return number_writer<double>(column);
  if (is_floating(dtype)) return number_writer<float>(column);
  return dtype == uint64 ? number_writer<std::uint64_t>(column)
                         : number_writer<std::int64_t>(column);
}

}  // namespace
}  // namespace jiffy::io::csv

namespace jiffy::io {

std::string to_csv(const Table& table, const CsvWriteOptions& options) {
  if (table.columns.empty()) throw Error("to_csv: the table has no columns");
  std::string text;
  std::vector<csv::CellWriter> writers;
  writers.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    writers.push_back(csv::cell_writer(column, table.columns.front()));
    if (options.header) text += csv::to_cell(column.name) + ',';
  }
  if (options.header) text.back() = '\n';
  const auto rows = static_cast<std::size_t>(table.columns.front().values.size());
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t start = text.size();
    for (const csv::CellWriter& write : writers) {
      write(text, row);
      text += ',';
    }
    // Readers skip a row with nothing in it. Many a plain NA would be read as a category.
    if (text.size() - start == writers.size()) {
      text.insert(start, table.columns.front().kind == ColumnKind::text ? "#N/A" : "NA");
    }
    text.back() = '\n';
  }
  return text;
}

void write_csv(const std::string& path, const Table& table) {
  const std::string text = to_csv(table);
  ReplacementFile file(path);
  file.write(std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace jiffy::io
