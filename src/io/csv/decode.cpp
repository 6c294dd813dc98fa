#include "io/csv/decode.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <span>
#include <string_view>

#include "io/csv/fault.hpp"

namespace jiffy::io::csv {
namespace {

using namespace std::string_view_literals;

constexpr std::uint64_t kSmallestRead = 1 << 12;
/// A converter may hold a letter back, in case an accent follows.
constexpr std::size_t kRoomForHeldLetters = 16;

std::string encoding_of(std::string_view start, const std::string& given) {
  if (start.starts_with("\xEF\xBB\xBF")) return "UTF-8";
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "UTF-16";
  return given.empty() ? "UTF-8" : given;
}

}  // namespace

TextStream::TextStream(const std::string& path, const std::string& encoding) : stream_(path) {
  read(8);
  if (bytes_.starts_with("PK\x03\x04")) {
    refuse(path, "is a zip archive, such as .xlsx or .npz; save the table as CSV");
  }
  if (bytes_.starts_with("\xD0\xCF\x11\xE0"))
    refuse(path, "is an .xls file; save the table as CSV");
  encoding_ = encoding_of(bytes_, encoding);
  auto* const converter = ::iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    refuse_until_set(Option::encoding, path, "iconv knows no encoding " + quote(encoding_));
  }
  converter_.reset(converter);
}

void TextStream::append_to(std::string& text, std::size_t count) {
  if (!fault_.empty()) return;
  // Reads grow with the file, so that a small one costs little.
  read(std::min<std::uint64_t>(count, std::max(stream_.size_read(), kSmallestRead)));
  const std::size_t start = text.size();
  convert(text);
  if (const std::size_t nul = text.find('\0', start); nul != std::string::npos) {
    text.resize(nul);
    fault_ = "there is a NUL byte, so this is not text in " + encoding_;
  }
}

void TextStream::read(std::size_t count) {
  const std::size_t kept = bytes_.size();
  bytes_.resize(kept + count);
  const std::size_t got = stream_.read(std::as_writable_bytes(std::span(bytes_).subspan(kept)));
  bytes_.resize(kept + got);
  is_exhausted_ = got < count;
}

void TextStream::convert(std::string& text) {
  char* input = bytes_.data();
  std::size_t left = bytes_.size();
  // Returns iconv's error. A null source asks for what it has held back.
  const auto append = [&](char** source) {
    std::size_t room = left + kRoomForHeldLetters;
    text.resize(text.size() + room);
    char* output = &text[text.size() - room];
    const std::size_t result = ::iconv(converter_.get(), source, &left, &output, &room);
    const int error = result == static_cast<std::size_t>(-1) ? errno : 0;
    text.resize(text.size() - room);
    return error;
  };
  int error = E2BIG;
  while (error == E2BIG) error = append(&input);
  if (error == 0 && is_exhausted_) error = append(nullptr);
  // EINVAL means that the bytes stop within a letter.
  if (error != 0 && (error != EINVAL || is_exhausted_)) fault_ = "the text is not " + encoding_;
  bytes_.erase(0, bytes_.size() - left);
}

}  // namespace jiffy::io::csv
