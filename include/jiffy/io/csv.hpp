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
  /// A name that iconv knows, such as "Shift_JIS". UTF-8, UTF-16 and Windows-1252 need none.
  std::string encoding = {};
  /// The line that names the columns, counting from 1.
  std::optional<std::int64_t> header_line = {};
  /// If there are any, only these columns are read, in the file's order. Each must exist.
  std::vector<std::string> usecols = {};
  /// These columns are not read. Each must exist.
  std::vector<std::string> drop = {};
  /// Takes the place of inference for these columns. A name that the file lacks is ignored.
  std::map<std::string, ColumnKind> kinds = {};
  /// Keeps categories apart that differ only in letter case.
  bool match_case = false;
  /// Spellings such as "NA" or "-" that, in a column of text, are categories like any other.
  std::vector<std::string> not_missing = {};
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
    kinds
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

/// What names and categories are compared by: two texts are the same if this gives the same for
/// both. It evens out spaces, typography, a final full stop and, unless `match_case`, letter case.
std::string fold_text(std::string_view text, bool match_case = false);

/// The columns as UTF-8, with commas and a header. Numbers, of any dtype, take the fewest digits
/// that read back the same. Text that a spreadsheet would run as a formula gets a `'` before it.
std::string to_csv(const Table& table);

/// Writes `to_csv(table)`. A failure leaves an earlier file whole.
void write_csv(const std::string& path, const Table& table);

}  // namespace jiffy::io
