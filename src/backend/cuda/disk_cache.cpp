#include "backend/cuda/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <vector>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"

namespace jiffy::cuda {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExtension = ".kernels";

/// Empty if there is none. Its files are run, so it must be one that only this user can write.
fs::path cache_folder() {
  fs::path folder;
  for (const auto& [variable, below] :
       {std::pair("JIFFY_CACHE_DIR", "cuda"), std::pair("XDG_CACHE_HOME", "jiffy/cuda"),
        std::pair("HOME", ".cache/jiffy/cuda")}) {
    const char* root = std::getenv(variable);
    if (folder.empty() && root != nullptr && *root != '\0') folder = fs::path(root) / below;
  }
  if (folder.empty()) return {};
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status = {};
  if (stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
      (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) {
    return folder;
  }
  write_log(LogLevel::info, text("Kernels are not cached: {} is not a folder of this user's alone",
                                 folder.string()));
  return {};
}

std::string head_of(const std::string& key, std::string_view value) {
  return text("{:016x} {}\n{}", mix_all(value.size(), value), key.size(), key);
}

std::optional<std::string> read_entry(const fs::path& path, const std::string& key) {
  std::ostringstream stream;
  stream << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string contents = std::move(stream).str();
  const std::size_t head = head_of(key, "").size();
  if (contents.size() < head) return std::nullopt;
  std::string value = contents.substr(head);
  if (!contents.starts_with(head_of(key, value))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return value;
}

void write_entry(const fs::path& path, const std::string& contents) {
  // With the extension, so that what a killed process leaves is evicted in time.
  std::string temporary = path.parent_path() / text("new-XXXXXX{}", kExtension);
  const int file =
      mkstemps(temporary.data(), static_cast<int>(std::string_view(kExtension).size()));
  if (file < 0) return;
  const bool is_whole = write(file, contents.data(), contents.size()) == std::ssize(contents);
  if (close(file) != 0 || !is_whole || std::rename(temporary.c_str(), path.c_str()) != 0) {
    unlink(temporary.c_str());
  }
}

void evict(const fs::path& folder, std::uintmax_t most_bytes) {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    std::error_code gone;
    const std::uintmax_t bytes = at->file_size(gone);
    if (gone || at->path().extension() != kExtension) continue;
    entries.emplace_back(at->last_write_time(gone), bytes, at->path());
  }
  std::ranges::sort(entries, std::greater());
  for (std::uintmax_t total = 0; const auto& [time, bytes, path] : entries) {
    total += bytes;
    if (total > most_bytes) fs::remove(path, error);
  }
}

}  // namespace

std::string cached_on_disk(const std::string& key, const std::function<std::string()>& make,
                           std::uintmax_t most_bytes) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return make();
  const fs::path path = folder / text("{:016x}{}", mix_all(0, key), kExtension);
  if (std::optional<std::string> known = read_entry(path, key)) return std::move(*known);
  std::string value = make();
  write_entry(path, head_of(key, value) + value);
  evict(folder, most_bytes);
  return value;
}

}  // namespace jiffy::cuda
