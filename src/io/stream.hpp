#pragma once

#include <zlib.h>
// With its prefix, zlib would rename Jiffy's function too.
#undef compress

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "io/file.hpp"

namespace jiffy::io {

/// A file's contents from start to end, decompressed if they are gzipped, whatever the file's name.
class InputStream {
 public:
  explicit InputStream(const std::string& path);

  const std::string& path() const { return file_.path(); }
  /// The file's size before it is decompressed.
  std::uint64_t stored_size() const { return file_.size(); }
  /// What `read` has given so far.
  std::uint64_t size_read() const { return size_read_; }

  /// Returns how many bytes were read, which is fewer than were asked for only at the end. Gzip
  /// data that expands far beyond what real data does is an error.
  std::size_t read(std::span<std::byte> bytes);

 private:
  void check_expansion() const;

  InputFile file_;
  std::uint64_t size_read_ = 0;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
};

}  // namespace jiffy::io
