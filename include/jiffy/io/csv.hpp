#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/base/error.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::io {

enum class ColumnKind : std::uint8_t { number, text, date };

/// "number", "text" or "date".
std::string to_string(ColumnKind kind);

/// The numbers that a column of dates may hold as a spreadsheet's serial dates: 1927 to 2119.
inline constexpr double kFirstSerialDate = 10'000;
inline constexpr double kLastSerialDate = 80'000;

struct Column {
  std::string name = {};
  ColumnKind kind = ColumnKind::number;
  /// One for each row. Numbers are float64, and so are dates, as days since 1970-01-01; both are
  /// NaN where missing. Text is int64: a position in `categories`, or -1 where missing.
  Tensor values = {};
  /// The distinct texts, in order of first appearance.
  std::vector<std::string> categories = {};
  /// What stood beside the numbers or above them, such as "%", "$" or "kg". It does not scale them.
  std::string unit = {};
  /// Which column of the file this is, counting from 1.
  std::int64_t place = 0;
  /// If `CsvOptions::labels` asks, a column of numbers or dates also has its cells as text: int64
  /// positions in `spellings`, or -1 where missing.
  Tensor written = {};
  std::vector<std::string> spellings = {};
};

/// What files differ in. A field with no value is not known.
struct Conventions {
  std::optional<char> delimiter = {};
  /// '.' or ','. The other one separates thousands.
  std::optional<char> decimal = {};
  /// Whether 03/04/2020 is in April.
  std::optional<bool> dayfirst = {};
};

struct Table {
  std::vector<Column> columns = {};
  /// The line of the file on which each row starts, counting from 1.
  std::vector<std::int64_t> lines = {};
  /// Those that the file showed, or that it needed and was given.
  Conventions conventions = {};
  /// What the reader left out or merged, such as a title, as sentences for the user.
  std::vector<std::string> notes = {};

  /// The position of the column with this name, or else with this name but for case and spaces.
  std::optional<std::size_t> find(std::string_view name) const;
  /// The column that `find` finds, or an error that lists the columns.
  const Column& at(std::string_view name) const;
};

/// Columns are named as for `Table::find`.
struct CsvOptions {
  /// Each of these three, if set, holds whatever the file suggests.
  std::optional<char> delimiter = {};
  std::optional<char> decimal = {};
  std::optional<bool> dayfirst = {};
  /// Settles only what the file leaves open. Pass an earlier table's `conventions`.
  Conventions fallback = {};
  /// A name that iconv knows, such as "windows-1252". A byte-order mark comes before it, and
  /// without either the file must be UTF-8.
  std::string encoding = {};
  /// The line that names the columns, counting from 1.
  std::optional<std::int64_t> header_line = {};
  /// If there are any, only these columns are read, in the file's order. Each must exist.
  std::vector<std::string> usecols = {};
  /// These columns are not read. Each must exist.
  std::vector<std::string> drop = {};
  /// Takes the place of inference for these columns. A name that the file lacks is ignored.
  std::map<std::string, ColumnKind> kinds = {};
  /// Spellings that differ only in letter case are one category if all but one are rare. These make
  /// that never so, and always so.
  bool match_case = false;
  bool ignore_case = false;
  /// In a column of text, a word such as "NA" or "-" is a missing value if it is rare there. These
  /// list the spellings that never are, and those that always are, in any column.
  std::vector<std::string> not_missing = {};
  std::vector<std::string> missing = {};
  /// Makes a category of every spelling, for a caller that has categories to match them with.
  bool as_written = false;
  /// The column whose numbers may be labels, such as 00420 or 1.10, and so keeps their `spellings`.
  /// An empty name means the last.
  std::optional<std::string> labels = {};
};

/// A fault in a table that one of the `CsvOptions` settles or caused. `what()` is the cause and
/// then the remedy; a program that has its own names for the options can word the remedy itself.
class CsvError : public Error {
 public:
  enum class Option : std::uint8_t {
    delimiter,
    decimal,
    dayfirst,
    encoding,
    header_line,
    usecols,
    drop,
    kinds,
    /// `kinds` again, where the doubt is about a whole column rather than a cell.
    column_kind,
    match_case,
    not_missing
  };

  CsvError(const std::string& cause, Option option, const std::string& remedy)
      : Error(cause + "; " + remedy), cause_size_(cause.size()), option_(option) {}

  /// The path, the line, the column and what is wrong there.
  std::string cause() const { return {what(), cause_size_}; }
  Option option() const { return option_; }

 private:
  std::size_t cause_size_;
  Option option_;
};

/// Reads a table as people and spreadsheets save it, gzipped or not. Whatever could be misread is
/// an error that gives the line, the column and the cause. docs/tables.md has the rules.
Table read_csv(const std::string& path, const CsvOptions& options = {});

/// Evens out what a reader does not tell apart: spaces, curly quotes, dashes, full-width letters,
/// and the ways to encode an accent.
std::string plain_text(std::string_view text);

/// As `plain_text`, and also a final full stop and, unless `match_case`, letter case. Names are
/// compared by it.
std::string fold_text(std::string_view text, bool match_case = false);

/// Whether tables have this, such as "NA", "-" or "#REF!", in place of a missing text.
bool could_mean_missing(std::string_view text);

struct CsvWriteOptions {
  /// Without it, the text goes on from an earlier table's.
  bool header = true;
};

/// The columns as UTF-8, with commas and a header. Numbers, of any dtype, take the fewest digits
/// that read back the same. Text that a spreadsheet would run as a formula gets a `'` before it,
/// and a control character that a terminal would obey is spelt out, as `\x1b`.
std::string to_csv(const Table& table, const CsvWriteOptions& options = {});

/// Writes `to_csv(table)`. A failure leaves an earlier file whole.
void write_csv(const std::string& path, const Table& table);

}  // namespace jiffy::io
