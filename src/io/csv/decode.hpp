#pragma once

#include <iconv.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "io/stream.hpp"

namespace jiffy::io::csv {

/// A file's text as UTF-8 that is valid and holds no NUL. If the encoding is not given, the first
/// bytes tell UTF-16 and UTF-32, and the first that is not ASCII tells UTF-8 from Windows-1252.
class TextStream {
 public:
  TextStream(const std::string& path, const std::string& encoding);

  const std::string& path() const { return stream_.path(); }
  /// Whether nothing is left to append, and no fault either.
  bool at_end() const { return is_exhausted_ && bytes_.empty() && fault_.empty(); }
  /// Why the text stops before the file does. Empty until it has.
  const std::string& fault() const { return fault_; }
  bool is_taken_for_windows_1252() const { return is_taken_for_windows_1252_; }

  /// Decodes up to `count` more bytes.
  void append_to(std::string& text, std::size_t count);

 private:
  void read(std::size_t count);
  void start_converting(const std::string& encoding);
  void copy_utf8(std::string& text);
  void convert(std::string& text);

  InputStream stream_;
  /// Read, but not yet decoded.
  std::string bytes_;
  std::uint64_t total_ = 0;
  bool is_exhausted_ = false;
  bool is_surely_utf8_ = false;
  bool is_taken_for_windows_1252_ = false;
  std::string encoding_ = "UTF-8";
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, ::iconv_close};
  std::string fault_;
};

}  // namespace jiffy::io::csv
