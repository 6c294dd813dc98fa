#include "io/records.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <string_view>

namespace jiffy::io {
namespace {

constexpr std::size_t kBufferSize = 1 << 16;
/// An unclosed quote would otherwise take the rest of the file into memory.
constexpr std::size_t kLongestField = 1 << 20;
constexpr std::size_t kMostFields = 1'000'000;

void check_is_text(const std::string& path, std::string_view start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    refuse(path, "the text is UTF-16; save it as UTF-8");
  }
  if (start.starts_with("PK\x03\x04")) {
    refuse(path, "is a zip archive, such as .xlsx or .npz; save the table as CSV");
  }
  if (start.find('\0') != std::string_view::npos) {
    refuse(path, "is binary or UTF-16; a table must be CSV or TSV, in UTF-8");
  }
}

char find_separator(const std::string& path, std::string_view start) {
  const std::size_t first = std::min(start.find_first_not_of(" \t\r\n"), start.size());
  const std::size_t ending = start.substr(0, first).find_last_of("\r\n");
  if (ending != std::string_view::npos) start.remove_prefix(ending + 1);
  std::string unquoted;
  bool quoted = false;
  for (const char letter : start) {
    if (letter == '"') quoted = !quoted;
    if (quoted) continue;
    if (letter == '\r' || letter == '\n') break;
    unquoted += letter;
  }
  const auto count = [&](char letter) { return std::ranges::count(unquoted, letter); };
  if (count('\t') > 0) return '\t';
  for (const char other : {';', '|'}) {
    if (count(other) > count(',')) {
      refuse(path, "the header is separated by '{}'; save the table with commas or tabs", other);
    }
  }
  return ',';
}

/// Enough to tell UTF-8 from the encodings that it is mistaken for, and from binary data.
bool is_utf8(std::string_view text) {
  int awaited = 0;
  for (const char letter : text) {
    const int ones = std::countl_one(static_cast<unsigned char>(letter));
    if (letter == '\0' || ones > 4 || (ones == 1) != (awaited > 0)) return false;
    awaited = ones > 1 ? ones - 1 : awaited - ones;
  }
  return awaited == 0;
}

void trim(std::string& field) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::string_view rest = field;
  for (std::size_t before = 0; before != rest.size();) {
    before = rest.size();
    for (const std::string_view space : {std::string_view(" "), {"\t"}, kNoBreakSpace}) {
      if (rest.starts_with(space)) rest.remove_prefix(space.size());
      if (rest.ends_with(space)) rest.remove_suffix(space.size());
    }
  }
  if (rest.size() != field.size()) field = std::string(rest);
}

}  // namespace

RecordReader::RecordReader(const std::string& path) : stream_(path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  refill();
  check_is_text(path, buffer_);
  if (buffer_.starts_with(kByteOrderMark)) position_ = kByteOrderMark.size();
  separator_ = find_separator(path, std::string_view(buffer_).substr(position_));
}

bool RecordReader::next(Record& record) {
  while (peek() != kEnd) {
    record.line = line_;
    record.fields.clear();
    while (true) {
      if (record.fields.size() == kMostFields) {
        refuse(stream_.path(), "line {}: more than {} columns", record.line, kMostFields);
      }
      record.fields.emplace_back();
      read_field(record.fields.back(), record.fields.size());
      if (peek() != separator_) break;
      ++position_;
    }
    skip_line_ending();
    if (!std::ranges::all_of(record.fields, [](const std::string& field) { return field.empty(); }))
      return true;
  }
  return false;
}

int RecordReader::peek() {
  if (position_ == buffer_.size() && !buffer_.empty()) refill();
  return buffer_.empty() ? kEnd : static_cast<unsigned char>(buffer_[position_]);
}

void RecordReader::refill() {
  buffer_.resize(kBufferSize);
  buffer_.resize(stream_.read(std::as_writable_bytes(std::span(buffer_))));
  position_ = 0;
}

void RecordReader::skip_spaces() {
  while (peek() == ' ') ++position_;
}

bool RecordReader::skip_line_ending() {
  const int first = peek();
  if (first != '\r' && first != '\n') return false;
  ++position_;
  if (first == '\r' && peek() == '\n') ++position_;
  ++line_;
  return true;
}

bool RecordReader::at_end_of_field() {
  const int letter = peek();
  return letter == separator_ || letter == '\r' || letter == '\n' || letter == kEnd;
}

void RecordReader::read_field(std::string& field, std::size_t column) {
  const std::int64_t line = line_;
  skip_spaces();
  if (peek() == '"') {
    read_quoted(field, column);
  } else {
    while (!at_end_of_field() && field.size() <= kLongestField) field += buffer_[position_++];
  }
  if (field.size() > kLongestField) {
    refuse(stream_.path(), "line {}, column {}: the cell is longer than {} bytes", line, column,
           kLongestField);
  }
  if (!is_utf8(field)) {
    refuse(stream_.path(), "line {}, column {}: the text is not UTF-8; save the file as UTF-8",
           line, column);
  }
  trim(field);
}

void RecordReader::read_quoted(std::string& field, std::size_t column) {
  const std::int64_t line = line_;
  ++position_;
  while (true) {
    if (peek() == kEnd || field.size() > kLongestField) {
      refuse(stream_.path(), "line {}, column {}: the quote is not closed", line, column);
    }
    if (skip_line_ending()) {
      field += '\n';
      continue;
    }
    const char letter = buffer_[position_++];
    if (letter == '"' && peek() != '"') break;
    if (letter == '"') ++position_;
    field += letter;
  }
  skip_spaces();
  if (!at_end_of_field()) {
    refuse(stream_.path(),
           R"(line {}, column {}: text follows the closing quote; inside quotes, write " as "")",
           line, column);
  }
}

}  // namespace jiffy::io
