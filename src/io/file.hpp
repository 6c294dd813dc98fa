#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace jiffy::io {

[[noreturn]] void throw_file_error(const std::string& path, const std::string& cause);

/// Throws an `Error` of one line: the file's path, then the cause.
template <class... Arguments>
[[noreturn]] void refuse(const std::string& path, fmt::format_string<Arguments...> cause,
                         Arguments&&... arguments) {
  throw_file_error(path, fmt::format(cause, std::forward<Arguments>(arguments)...));
}

/// As `refuse`, when the system would not "open", "read" or "write" the file, and has set `errno`.
[[noreturn]] void refuse_with_errno(const std::string& path, const char* action);

/// Text from a file, made fit for a message: in quotes, short, and with no control characters.
std::string quote(std::string_view text);

/// Throws if the path holds a NUL, where the system would cut it short and find another file.
std::string checked_path(const std::string& path);

/// An open file descriptor, or a negative number.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

/// A file that is being read. Every failure is an `Error` that names it.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_.get(); }
  /// In bytes. It is 0 for a pipe.
  std::uint64_t size() const { return size_; }

  /// Fills `bytes` from the file, starting at `offset`.
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  std::string path_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace jiffy::io
