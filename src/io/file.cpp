#include "io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "jiffy/base/error.hpp"

namespace jiffy::io {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void refuse_to_write(const std::string& path) {
  refuse(path, "cannot write: {}", last_error());
}

/// The end of a chain of symbolic links, which need not exist yet.
std::string follow_links(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path target = path;
  for (int followed = 0; followed < kMostLinks; ++followed) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  refuse(path, "cannot write: too many levels of symbolic links");
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace

void throw_file_error(const std::string& path, fmt::string_view cause, fmt::format_args arguments) {
  throw Error(path + ": " + fmt::vformat(cause, arguments));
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

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

InputFile::InputFile(const std::string& path)
    : path_(path), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (descriptor() < 0 || ::fstat(descriptor(), &status) != 0) {
    refuse(path_, "cannot open: {}", last_error());
  }
  if (S_ISDIR(status.st_mode)) refuse(path_, "is a folder, not a file");
  if (S_ISREG(status.st_mode)) size_ = static_cast<std::uint64_t>(status.st_size);
}

void InputFile::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pread(descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse(path_, "cannot read: {}", last_error());
    if (count == 0) refuse(path_, "truncated while it was being read");
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

ReplacementFile::ReplacementFile(const std::string& path)
    : path_(path), target_(follow_links(path)), descriptor_(create()) {}

ReplacementFile::~ReplacementFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

int ReplacementFile::create() {
  struct stat old{};
  const bool exists = ::stat(target_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) refuse(path_, "cannot write: it is not an ordinary file");
  // Renaming would succeed over a file that its owner has made read-only.
  if (exists && ::access(target_.c_str(), W_OK) != 0) refuse_to_write(path_);
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  static std::atomic<std::uint64_t> serial;
  while (true) {
    // Beside the target, because a rename is atomic only within one file system.
    temporary_ = folder_of(target_) / fmt::format(".jiffy-{}-{}.tmp", ::getpid(), serial++);
    const int number = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (number < 0 && errno == EEXIST) continue;
    if (number < 0) refuse_to_write(path_);
    // This undoes the umask. It may fail, on a file system that has no permissions.
    if (exists) ::fchmod(number, mode);
    return number;
  }
}

void ReplacementFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse_to_write(path_);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void ReplacementFile::commit() {
  // The data must reach the disk before the name does, or a power cut could leave an empty file.
  if (::fsync(descriptor_.get()) != 0 || std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    refuse_to_write(path_);
  }
  temporary_.clear();
  // The file is in place by now, so a folder that cannot be synced is no failure.
  const Descriptor folder(::open(folder_of(target_).c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.get() >= 0) ::fsync(folder.get());
}

}  // namespace jiffy::io
