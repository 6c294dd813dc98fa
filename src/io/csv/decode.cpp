#include "io/csv/decode.hpp"

#include <algorithm>
#include <cerrno>
#include <span>
#include <string_view>

#include "base/utf8.hpp"
#include "io/csv/fault.hpp"
#include "io/csv/text.hpp"

namespace jiffy::io::csv {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kLongestLetter = 4;
constexpr std::uint64_t kSmallestRead = 1 << 12;
/// Gzipped text may expand this much, or else to `kAlwaysAllowed` bytes.
constexpr std::uint64_t kMostExpansion = 200;
constexpr std::uint64_t kAlwaysAllowed = 1 << 26;

/// Empty if the first bytes show nothing. With no byte-order mark, ASCII leaves zeros in UTF-16.
std::string wide_encoding(std::string_view start) {
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return "UTF-16";
  if (start.size() < 4) return {};
  if (start[0] != 0 && start[1] == 0 && start[2] != 0 && start[3] == 0) return "UTF-16LE";
  if (start[0] == 0 && start[1] != 0 && start[2] == 0 && start[3] != 0) return "UTF-16BE";
  return {};
}

/// How many bytes pass for Windows-1252, in which almost any would be valid. It has no cause to
/// hold UTF-8's Latin letters and signs ("Ã©", "â€“"), or long words without an ASCII letter.
std::size_t western_prefix(std::string_view bytes) {
  constexpr std::size_t kLongestRun = 4;
  std::size_t run = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const auto byte = static_cast<unsigned char>(bytes[at]);
    if (byte <= 0xA0) {
      run = 0;
      continue;
    }
    const bool could_be_utf8 = byte == 0xC2 || byte == 0xC3 || byte == 0xE2;
    if (could_be_utf8 && first_letter(bytes.substr(at)).size != 0) return at;
    if (run == 0 || bytes[at] != bytes[at - 1]) ++run;
    if (run > kLongestRun) return at;
  }
  return bytes.size();
}

}  // namespace

TextStream::TextStream(const std::string& path, const std::string& encoding) : stream_(path) {
  read(8);
  if (bytes_.starts_with("PK\x03\x04")) {
    refuse(path, "is a zip archive, such as .xlsx or .npz; save the table as CSV");
  }
  if (bytes_.starts_with("\xD0\xCF\x11\xE0"))
    refuse(path, "is an .xls file; save the table as CSV");
  const std::string name = encoding.empty() ? wide_encoding(bytes_) : encoding;
  if (!name.empty()) start_converting(name);
}

void TextStream::append_to(std::string& text, std::size_t count) {
  if (!fault_.empty()) return;
  // Reads grow with the file, so that a small one costs little.
  read(std::min<std::uint64_t>(count, std::max(total_, kSmallestRead)));
  const std::size_t start = text.size();
  if (!converter_) copy_utf8(text);
  if (converter_) convert(text);
  if (const std::size_t nul = text.find('\0', start); nul != std::string::npos) {
    text.resize(nul);
    fault_ = "there is a NUL byte, so this is not text";
  }
}

void TextStream::read(std::size_t count) {
  const std::size_t kept = bytes_.size();
  bytes_.resize(kept + count);
  const std::size_t got = stream_.read(std::as_writable_bytes(std::span(bytes_).subspan(kept)));
  bytes_.resize(kept + got);
  is_exhausted_ = got < count;
  total_ += got;
  if (total_ > kAlwaysAllowed && total_ / kMostExpansion > stream_.stored_size() &&
      stream_.stored_size() != 0) {
    refuse(path(),
           "the gzip data expands more than {} times; if that is meant, decompress it first",
           kMostExpansion);
  }
}

void TextStream::start_converting(const std::string& encoding) {
  auto* const converter = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    refuse_until_set(Option::encoding, path(), "iconv knows no encoding " + quote(encoding));
  }
  converter_.reset(converter);
  encoding_ = encoding;
}

void TextStream::copy_utf8(std::string& text) {
  std::string_view rest = bytes_;
  while (true) {
    rest.remove_prefix(ascii_prefix(rest));
    const std::size_t size = first_letter(rest).size;
    if (size == 0) break;
    rest.remove_prefix(size);
    is_surely_utf8_ = true;
  }
  const bool is_invalid = is_exhausted_ ? !rest.empty() : rest.size() >= kLongestLetter;
  text.append(bytes_, 0, bytes_.size() - rest.size());
  bytes_.erase(0, bytes_.size() - rest.size());
  if (is_invalid && is_surely_utf8_) {
    fault_ = "the text is not UTF-8 here, though it is earlier";
  } else if (is_invalid) {
    start_converting("WINDOWS-1252");
    is_taken_for_windows_1252_ = true;
  }
}

void TextStream::convert(std::string& text) {
  const std::size_t plausible = is_taken_for_windows_1252_ ? western_prefix(bytes_) : bytes_.size();
  char* input = bytes_.data();
  std::size_t left = plausible;
  int error = E2BIG;
  while (error == E2BIG) {
    std::size_t room = 2 * (left + kLongestLetter);
    text.resize(text.size() + room);
    char* output = &text[text.size() - room];
    const std::size_t result = ::iconv(converter_.get(), &input, &left, &output, &room);
    error = result == static_cast<std::size_t>(-1) ? errno : 0;
    text.resize(text.size() - room);
  }
  // EINVAL means that the bytes stop within a letter.
  if (plausible < bytes_.size() || (error != 0 && (error != EINVAL || is_exhausted_))) {
    fault_ = is_taken_for_windows_1252_ ? "the file is neither all UTF-8 nor all Windows-1252"
                                        : "the text is not " + encoding_;
  }
  bytes_.erase(0, plausible - left);
}

}  // namespace jiffy::io::csv
