#include "io/csv/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "io/csv/fault.hpp"
#include "io/csv/text.hpp"

namespace jiffy::io::csv {
namespace {

constexpr std::size_t kBlockSize = 1 << 18;
/// An unclosed quote would otherwise take the rest of the file into memory.
constexpr std::size_t kLongestField = 1 << 20;
constexpr std::size_t kLongestRecord = 1 << 26;
constexpr std::size_t kMostFields = 1'000'000;
/// A sample has between these many records, fewer the wider they are.
constexpr std::size_t kShortestSample = 8;
constexpr std::size_t kLongestSample = 200;
constexpr std::size_t kMostSampledFields = 50'000;

bool is_line_ending(char letter) { return letter == '\n' || letter == '\r'; }

/// Python's csv module leaves CR CR LF on Windows, if the file is opened as text.
std::size_t line_ending_size(const char* at) {
  if (at[0] != '\r') return at[0] == '\n' ? 1 : 0;
  if (at[1] == '\r' && at[2] == '\n') return 3;
  return at[1] == '\n' ? 2 : 1;
}

/// Makes each pair of quotes one, and each line ending LF.
std::string unescape(std::string_view field) {
  std::string text;
  text.reserve(field.size());
  for (std::size_t at = 0; at < field.size();) {
    const std::size_t ending = line_ending_size(&field[at]);
    text += ending != 0 ? '\n' : field[at];
    at += ending != 0 ? ending : field[at] == '"' ? 2 : 1;
  }
  return text;
}

/// Saves the call for the usual field, which has nothing to trim.
std::string_view trim_field(std::string_view field) {
  const auto is_visible = [](char letter) { return static_cast<signed char>(letter) > ' '; };
  return field.empty() || (is_visible(field.front()) && is_visible(field.back())) ? field
                                                                                  : trim(field);
}

}  // namespace

bool Record::is_empty() const { return std::ranges::all_of(fields, &std::string_view::empty); }

std::size_t Record::filled() const {
  return fields.size() - std::ranges::count_if(fields, &std::string_view::empty);
}

void Record::keep() {
  for (std::string_view& field : fields) {
    if (!field.empty()) field = copies.emplace_front(field);
  }
}

RecordReader::RecordReader(const std::string& path, const std::string& encoding)
    : stream_(path, encoding) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  read_for_sample();
  while (text_.compare(position_, kByteOrderMark.size(), kByteOrderMark) == 0) {
    position_ += kByteOrderMark.size();
  }
  std::string_view first(&text_[position_], std::strcspn(&text_[position_], "\r\n"));
  if (first.starts_with('"')) first.remove_prefix(1);
  // A spreadsheet that saves the line again pads it like any row.
  if (first.size() > 4 && spells(first.substr(0, 4), "sep=") && first.find_first_of(",;\t|") == 4 &&
      first.find_first_not_of(",;\t|\" ", 4) == std::string_view::npos) {
    declared_delimiter_ = first[4];
    skip_to(2);
  }
}

void RecordReader::set_delimiter(char delimiter) {
  delimiter_ = delimiter;
  ends_field_ = {};
  for (const char letter : {delimiter, '\r', '\n', '\0'}) {
    ends_field_[static_cast<unsigned char>(letter)] = true;
  }
}

void RecordReader::skip_to(std::int64_t line) {
  while (line_ < line && !(position_ == text_.size() && stream_.at_end())) {
    position_ += std::strcspn(&text_[position_], "\r\n");
    if (!end_line(&text_[position_], line_)) read_more(1);
  }
  read_for_sample();
}

std::vector<Record> RecordReader::sample() {
  const std::pair start(position_, line_);
  std::vector<Record> records;
  std::size_t fields = 0;
  try {
    while (records.size() < (fields < kMostSampledFields ? kLongestSample : kShortestSample)) {
      Record record;
      if (!split(record)) break;
      if (record.is_empty()) continue;
      fields += record.fields.size();
      records.push_back(std::move(record));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): reading will meet it again.
  }
  std::tie(position_, line_) = start;
  return records;
}

bool RecordReader::next(Record& record) {
  while (!split(record)) {
    if (stream_.at_end()) return false;
    read_more(std::max<std::size_t>(record.fields.size(), 1));
  }
  return true;
}

bool RecordReader::split(Record& record) {
  record.fields.clear();
  record.copies.clear();
  record.line = line_;
  record.quoted = 0;
  if (position_ == text_.size()) return false;
  std::int64_t line = line_;
  for (const char* at = &text_[position_];; ++at) {
    while (*at == ' ' && delimiter_ != ' ') ++at;
    const std::string_view field = *at == '"' ? unquote(at, line, record) : read_bare(at);
    if (field.size() > kLongestField) {
      refuse(path(), "line {}, column {}: the cell is longer than {} bytes", line,
             record.fields.size() + 1, kLongestField);
    }
    if (record.fields.size() == kMostFields) {
      refuse(path(), "line {}: there are more than {} columns", record.line, kMostFields);
    }
    record.fields.push_back(trim_field(field));
    if (*at != delimiter_) return end_line(at, line);
  }
}

std::string_view RecordReader::read_bare(const char*& at) const {
  const char* const start = at;
  const char* end = start;
  while (!ends_field_[static_cast<unsigned char>(*end)]) ++end;
  at = end;
  return {start, end};
}

std::string_view RecordReader::unquote(const char*& at, std::int64_t& line, Record& record) const {
  const char* const start = at + 1;
  const char* end = start;
  const std::int64_t first_line = line;
  bool is_escaped = false;
  while (true) {
    end += std::strcspn(end, "\"\r\n");
    if (is_line_ending(*end)) {
      end += line_ending_size(end);
      ++line;
    } else if (end[0] == '"' && end[1] == '"') {
      end += 2;
    } else {
      break;
    }
    is_escaped = true;
  }
  const std::string_view field(start, end);
  if (*end == '\0' && (stream_.at_end() || field.size() > kLongestField)) {
    refuse(path(), "line {}, column {}: the quote is not closed", first_line,
           record.fields.size() + 1);
  }
  at = *end == '\0' ? end : end + 1;
  if (const std::string_view rest = read_bare(at); !rest.empty() && !trim(rest).empty()) {
    // Programs that write tabs often quote nothing, so their text may start with a quote.
    if (delimiter_ == '\t' && field.find_first_of("\t\r\n") == std::string_view::npos) {
      return {start - 1, at};
    }
    refuse(path(),
           R"(line {}, column {}: text follows the closing quote; inside quotes, write " as "")",
           first_line, record.fields.size() + 1);
  }
  ++record.quoted;
  return is_escaped ? record.copies.emplace_front(unescape(field)) : field;
}

bool RecordReader::end_line(const char* at, std::int64_t line) {
  const bool could_go_on = at[0] == '\0' || (at[0] == '\r' && at[1] == '\0') ||
                           (at[0] == '\r' && at[1] == '\r' && at[2] == '\0');
  if (could_go_on && !stream_.at_end()) return false;
  position_ = at + line_ending_size(at) - text_.data();
  line_ = line + 1;
  return true;
}

void RecordReader::read_more(std::size_t column) {
  if (!stream_.fault().empty()) {
    refuse_until_set(Option::encoding, path(),
                     fmt::format("line {}, column {}: {}", line_, column, stream_.fault()));
  }
  text_.erase(0, std::exchange(position_, 0));
  if (text_.size() >= kLongestRecord) {
    refuse(path(), "line {}: the row is longer than {} bytes", line_, kLongestRecord);
  }
  // A record is split again from its start, so doubling keeps the work on a long one linear.
  stream_.append_to(text_, std::clamp(kLongestRecord - text_.size(), kBlockSize,
                                      std::max(text_.size(), kBlockSize)));
}

void RecordReader::read_for_sample() {
  const auto has_enough = [&] {
    const std::string_view rest = std::string_view(text_).substr(position_);
    if (rest.size() >= kLongestRecord / 2) return true;
    return rest.size() > kBlockSize / 2 &&
           std::cmp_greater(std::ranges::count_if(rest, is_line_ending), 2 * kShortestSample);
  };
  while (!stream_.at_end() && stream_.fault().empty() && !has_enough()) read_more(1);
}

}  // namespace jiffy::io::csv
