#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "io/file.hpp"

// The new contents go to a draft in the target's folder, which is renamed over the target. Where
// the file system allows, the draft has no name until the instant before that, so a kill leaves
// nothing. A writer holds a lock on its draft, which the kernel drops when the writer dies: so the
// next writer can tell an abandoned draft from a live one, and removes it.

namespace jiffy::io {

/// A file that takes the place of `path` when it is committed, and otherwise leaves no trace. A
/// symbolic link is followed, and an old file's permissions are kept.
class ReplacementFile {
 public:
  enum class Draft : std::uint8_t { unnamed_if_possible, named };

  explicit ReplacementFile(const std::string& path, Draft draft = Draft::unnamed_if_possible);
  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;
  ~ReplacementFile();

  const std::string& path() const { return path_; }
  /// The bytes written so far.
  std::uint64_t size() const { return size_; }

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

 private:
  int create(Draft draft);

  std::string path_;
  /// Where `path_` leads.
  std::string target_;
  /// Empty while the draft has none, and once it is committed.
  std::string draft_name_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace jiffy::io
