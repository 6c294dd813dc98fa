#pragma once

#include <iconv.h>

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>

#include "io/stream.hpp"

namespace jiffy::io::csv {

/// A file's text as UTF-8 that is valid and holds no NUL. The file is in the encoding that its
/// byte-order mark says, or else in the one that is given, or else in UTF-8.
class TextStream {
 public:
  TextStream(const std::string& path, const std::string& encoding);

  const std::string& path() const { return stream_.path(); }
  /// Whether nothing is left to append, and no fault either.
  bool at_end() const { return is_exhausted_ && bytes_.empty() && fault_.empty(); }
  /// Why the text stops before the file does. Empty until it has.
  const std::string& fault() const { return fault_; }

  /// Decodes up to `count` more bytes.
  void append_to(std::string& text, std::size_t count);

 private:
  void read(std::size_t count);
  void convert(std::string& text);

  InputStream stream_;
  /// Read, but not yet decoded.
  std::string bytes_;
  bool is_exhausted_ = false;
  std::string encoding_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_{nullptr,
                                                                               ::iconv_close};
  std::string fault_;
};

}  // namespace jiffy::io::csv
