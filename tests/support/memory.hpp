#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#include "support/sanitizer.hpp"

// What Linux says of a process's memory. Elsewhere each figure is 0.

namespace jiffy::test {

inline constexpr std::int64_t kMiB = std::int64_t{1} << 20;

/// From a line such as "VmRSS: 1024 kB".
inline std::int64_t listed_bytes(const char* path, const std::string& name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + ":")) return std::stoll(line.substr(name.size() + 1)) * 1024;
  }
  return 0;
}

inline std::int64_t resident_bytes() { return listed_bytes("/proc/self/status", "VmRSS"); }

/// What the machine can spare, or a container's limit if that is less.
inline std::int64_t available_bytes() {
  std::int64_t bytes = listed_bytes("/proc/meminfo", "MemAvailable");
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::int64_t limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

/// While it lives, the process can map only so many more bytes. Under a sanitizer it does nothing.
class MemoryLimit {
 public:
  explicit MemoryLimit(std::int64_t more) {
    getrlimit(RLIMIT_AS, &before_);
    const std::int64_t mapped = listed_bytes("/proc/self/status", "VmSize");
    const rlimit lower{static_cast<rlim_t>(mapped + more), before_.rlim_max};
    holds_ = !kSanitized && mapped > 0 && setrlimit(RLIMIT_AS, &lower) == 0;
  }
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;
  ~MemoryLimit() { setrlimit(RLIMIT_AS, &before_); }

  bool holds() const { return holds_; }

 private:
  rlimit before_{};
  bool holds_;
};

}  // namespace jiffy::test
