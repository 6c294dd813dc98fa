#pragma once

#include <optional>
#include <string>

namespace jiffy::runtime {

/// How many CPUs this process may use: those in its affinity mask, within its container's quota.
int available_cpus();

/// The least quota, rounded up to whole CPUs, of a cgroup and those above it. `membership` is the
/// text of /proc/self/cgroup, and `root` is where cgroups are mounted.
std::optional<int> cpu_quota(const std::string& membership, const std::string& root);

}  // namespace jiffy::runtime
