#include "io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "jiffy/base/error.hpp"

namespace jiffy::io {

void refuse_with_errno(const std::string& path, const char* action) {
  const int number = errno;
  throw Error(
      fmt::format("{}: cannot {}: {}", path, action, std::generic_category().message(number)),
      Error::Kind::file, number);
}

void throw_file_error(const std::string& path, const std::string& cause) {
  throw Error(path + ": " + cause);
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::string result = "'";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_a_character = (byte & 0xC0) == 0x80;
    if (result.size() > kLongest && !continues_a_character) return result + "...'";
    result += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return result + "'";
}

std::string checked_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) refuse(quote(path), "a path cannot hold a NUL");
  return path;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

InputFile::InputFile(const std::string& path)
    : path_(checked_path(path)), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (descriptor() < 0 || ::fstat(descriptor(), &status) != 0) {
    refuse_with_errno(path_, "open");
  }
  if (S_ISDIR(status.st_mode)) refuse(path_, "is a folder, not a file");
  if (S_ISREG(status.st_mode)) size_ = static_cast<std::uint64_t>(status.st_size);
}

void InputFile::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pread(descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse_with_errno(path_, "read");
    if (count == 0) refuse(path_, "truncated while it was being read");
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

}  // namespace jiffy::io
