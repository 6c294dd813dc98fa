#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/csv/decode.hpp"

namespace jiffy::io::csv {

struct Record {
  /// Unquoted and trimmed. They last until the reader next reads, unless `keep` is called.
  std::vector<std::string_view> fields = {};
  /// Where the record starts, counting from 1.
  std::int64_t line = 0;
  /// How many fields were in quotes.
  std::size_t quoted = 0;
  /// What fields point to when they are not the file's own bytes.
  std::forward_list<std::string> copies = {};

  bool is_empty() const;
  /// How many fields are not empty.
  std::size_t filled() const;
  void keep();
};

/// Splits text into records, by RFC 4180 with any line ending.
class RecordReader {
 public:
  RecordReader(const std::string& path, const std::string& encoding);

  const std::string& path() const { return stream_.path(); }
  /// What a first line such as `sep=;` asks for. That line is skipped.
  std::optional<char> declared_delimiter() const { return declared_delimiter_; }

  void set_delimiter(char delimiter);
  /// Passes over the lines before this one, whatever is in them.
  void skip_to(std::int64_t line);
  /// The first records that are not empty, up to any fault. They are still to be read.
  std::vector<Record> sample();
  /// Returns false if there is none.
  bool next(Record& record);

 private:
  /// Returns false, and stays where it was, if the text in hand ends before the record does.
  bool split(Record& record);
  /// `at` moves from the opening quote to the end of the field, and `line` along with it.
  std::string_view unquote(const char*& at, std::int64_t& line, Record& record) const;
  std::string_view read_bare(const char*& at) const;
  /// Moves past the line ending at `at`, unless more text is needed to tell where it stops.
  bool end_line(const char* at, std::int64_t line);
  void read_more(std::size_t column);
  void read_for_sample();

  TextStream stream_;
  /// The NUL that follows it is its only one, and so stops every scan.
  std::string text_;
  std::size_t position_ = 0;
  std::int64_t line_ = 1;
  std::optional<char> declared_delimiter_;
  char delimiter_ = ',';
  std::array<bool, 256> ends_field_{};
};

}  // namespace jiffy::io::csv
