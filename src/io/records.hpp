#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "io/stream.hpp"

namespace jiffy::io {

struct Record {
  /// Unquoted, and without the spaces around them.
  std::vector<std::string> fields;
  /// Where the record starts, counting from 1.
  std::int64_t line = 0;
};

/// Splits UTF-8 text into records, by RFC 4180 with any line ending. The first line that is not
/// blank decides whether commas or tabs separate the fields.
class RecordReader {
 public:
  explicit RecordReader(const std::string& path);

  /// Reads the next record that has anything in it. Returns false if there is none.
  bool next(Record& record);

 private:
  static constexpr int kEnd = -1;

  int peek();
  void refill();
  void skip_spaces();
  bool skip_line_ending();
  bool at_end_of_field();
  void read_field(std::string& field, std::size_t column);
  void read_quoted(std::string& field, std::size_t column);

  InputStream stream_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::int64_t line_ = 1;
  char separator_ = ',';
};

}  // namespace jiffy::io
