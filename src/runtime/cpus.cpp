#include "runtime/cpus.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <sstream>

#include "base/os.hpp"

namespace jiffy::runtime {
namespace {

std::string contents_of(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

/// Version 2 keeps the quota and its period in one file, and version 1 in two. No limit is "max" in
/// the first, and -1 in the second.
std::optional<int> quota_in(const std::string& folder) {
  std::istringstream words(contents_of(folder + "/cpu.max") +
                           contents_of(folder + "/cpu.cfs_quota_us") +
                           contents_of(folder + "/cpu.cfs_period_us"));
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(words >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, INT_MAX));
}

}  // namespace

std::optional<int> cpu_quota(const std::string& membership, const std::string& root) {
  std::optional<int> least;
  std::istringstream lines(membership);
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const std::string mount = controllers.empty() ? root : root + "/cpu";
    for (;; path.erase(path.rfind('/'))) {
      const std::optional<int> quota = quota_in(mount + path);
      if (quota && (!least || quota < least)) least = quota;
      if (path.find('/') == std::string::npos) break;
    }
  }
  return least;
}

int available_cpus() {
  static const std::optional<int> quota =
      cpu_quota(contents_of("/proc/self/cgroup"), "/sys/fs/cgroup");
  const int count = os::allowed_cpus();
  return std::max(1, std::min(count, quota.value_or(count)));
}

}  // namespace jiffy::runtime
