#include "io/replacement.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "base/os.hpp"
#include "jiffy/io/write_file.hpp"

namespace jiffy::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_write(const std::string& path) { refuse_with_errno(path, "write"); }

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

bool is_named(int descriptor, const std::string& name) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(descriptor, &opened) == 0 && ::lstat(name.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

void remove_if_abandoned(const std::string& name) {
  // For writing, because NFS locks no other descriptor exclusively.
  const Descriptor draft(::open(name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (draft.get() >= 0 && ::flock(draft.get(), LOCK_EX | LOCK_NB) == 0 &&
      is_named(draft.get(), name)) {
    ::unlink(name.c_str());
  }
}

/// The first name for a draft of `target` that `take` succeeds in making. `take` sets errno.
template <class Take>
std::string take_draft_name(const std::string& path, const fs::path& target, Take take) {
  // With the rest, this is within the 255 bytes that a name may have.
  constexpr std::size_t kLongestStem = 200;
  const std::string stem = target.filename().string().substr(0, kLongestStem);
  for (int writer = 0;; ++writer) {
    // Beside the target, because a rename is atomic only within one file system.
    std::string name = folder_of(target) / fmt::format(".{}.jiffy-{}.tmp", stem, writer);
    remove_if_abandoned(name);
    if (take(name)) return name;
    if (errno != EEXIST) refuse_to_write(path);
  }
}

/// A locked file with no name, or -1 where there are none or one could not be named later.
int create_unnamed([[maybe_unused]] const fs::path& folder, [[maybe_unused]] mode_t mode) {
  int number = -1;
#ifdef O_TMPFILE
  if (::access("/proc/self/fd", X_OK) == 0) {
    number = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
#endif
  if (number >= 0) ::flock(number, LOCK_EX);
  return number;
}

/// A new, locked file, or -1.
int create_named(const std::string& name, mode_t mode) {
  const int number = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (number < 0) return -1;
  const bool contested = ::flock(number, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!contested && is_named(number, name)) return number;
  // Another writer took it for abandoned, in the moment before it was locked.
  ::close(number);
  errno = EEXIST;
  return -1;
}

/// As far as this user and this file system allow. Only root can give a file away, but anyone can
/// give it a group that they are in.
void copy_access(const struct stat& old, int draft) {
  for (const uid_t owner : {old.st_uid, ::geteuid()}) {
    if (::fchown(draft, owner, old.st_gid) == 0) break;
  }
  // This undoes the umask.
  ::fchmod(draft, old.st_mode & 0777);
}

}  // namespace

ReplacementFile::ReplacementFile(const std::string& path, Draft draft)
    : path_(checked_path(path)), target_(follow_links(path)), descriptor_(create(draft)) {}

ReplacementFile::~ReplacementFile() {
  if (!draft_name_.empty()) ::unlink(draft_name_.c_str());
}

int ReplacementFile::create(Draft draft) {
  if (!fs::path(target_).has_filename()) refuse(path_, "cannot write: the path names no file");
  struct stat old{};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) refuse_to_write(path_);
  if (exists && !S_ISREG(old.st_mode)) refuse(path_, "cannot write: it is not an ordinary file");
  // Renaming would succeed over a file that its owner has made read-only.
  if (exists && ::access(target_.c_str(), W_OK) != 0) refuse_to_write(path_);
  const mode_t mode = exists ? old.st_mode & 0777 : 0666;
  int number = draft == Draft::named ? -1 : create_unnamed(folder_of(target_), mode);
  if (number < 0) {
    draft_name_ = take_draft_name(path_, target_, [&](const std::string& name) {
      number = create_named(name, mode);
      return number >= 0;
    });
  }
  if (exists) copy_access(old, number);
  return number;
}

void ReplacementFile::write(std::span<const std::byte> bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse_to_write(path_);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void ReplacementFile::commit() {
  // The data must reach the disk before the name does, or a power cut could leave an empty file.
  if (os::flush_to_disk(descriptor_.get()) != 0) refuse_to_write(path_);
  if (draft_name_.empty()) {
    // A link cannot replace a file, so the draft needs a name of its own first.
    const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_.get());
    draft_name_ = take_draft_name(path_, target_, [&](const std::string& name) {
      return ::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (std::rename(draft_name_.c_str(), target_.c_str()) != 0) refuse_to_write(path_);
  draft_name_.clear();
  // The file is in place by now, so a folder that cannot be synced is no failure.
  const Descriptor folder(::open(folder_of(target_).c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.get() >= 0) os::flush_to_disk(folder.get());
}

void write_file(const std::string& path, std::span<const std::byte> bytes) {
  ReplacementFile file(path);
  file.write(bytes);
  file.commit();
}

void write_file(const std::string& path, std::string_view text) {
  write_file(path, std::as_bytes(std::span(text)));
}

void check_writable(const std::string& path) { const ReplacementFile discarded(path); }

}  // namespace jiffy::io
