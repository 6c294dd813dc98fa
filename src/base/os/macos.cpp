#ifdef __APPLE__

#include <crt_externs.h>
#include <fcntl.h>
#include <libkern/OSCacheControl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/fail.hpp"
#include "base/os.hpp"
#include "base/os/fallbacks.hpp"

namespace jiffy::os {
namespace {

/// 0 if the system has no such number. It may be of 32 bits, which fill the low half.
std::int64_t system_number(const char* name) {
  std::int64_t number = 0;
  std::size_t size = sizeof number;
  return sysctlbyname(name, &number, &size, nullptr, 0) == 0 ? number : 0;
}

/// Apple allows a hardened process one mapping for generated code, so all programs share this. Only
/// the pages that are written take memory.
struct CodeRegion {
  static constexpr std::size_t kBytes = std::size_t{1} << 30;

  static CodeRegion& get() {
    // Never destroyed, since programs go on being freed while the process exits.
    static CodeRegion& region = *new CodeRegion;
    return region;
  }

  CodeRegion() {
    void* pages = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANON | MAP_JIT, -1, 0);
    if (pages == MAP_FAILED) {
      fail("cannot map generated code: {}; a hardened program needs the entitlement allow-jit",
           std::generic_category().message(errno));
    }
    first = static_cast<std::uint8_t*>(pages);
    const auto unlock = [] { get().mutex.unlock(); };
    pthread_atfork([] { get().mutex.lock(); }, unlock, unlock);
  }

  std::uint8_t* first;
  std::mutex mutex;
  FreeRanges ranges{kBytes};
};

}  // namespace

// A shared library cannot name `environ` here.
char** environment() { return *_NSGetEnviron(); }

// Level 0 is the performance cores. Work that is shared equally would wait for the others.
int allowed_cpus() {
  const auto fast = static_cast<int>(system_number("hw.perflevel0.logicalcpu"));
  return fast > 0 ? fast : static_cast<int>(std::thread::hardware_concurrency());
}

std::string cpu_name() {
  std::array<char, 256> name{};
  std::size_t size = name.size() - 1;
  const int status = sysctlbyname("machdep.cpu.brand_string", name.data(), &size, nullptr, 0);
  return status == 0 ? name.data() : "CPU";
}

CacheSizes cache_sizes() {
  const std::int64_t sharing = std::max<std::int64_t>(system_number("hw.perflevel0.cpusperl2"), 1);
  return {.level1_data = system_number("hw.perflevel0.l1dcachesize"),
          .level2 = system_number("hw.perflevel0.l2cachesize") / sharing};
}

void ask_for_huge_pages(void* /*block*/, std::size_t /*bytes*/) {}

// A thread may either write the region or run it. Switching affects no other thread.
std::uint8_t* map_code(std::span<const std::uint8_t> code) {
  CodeRegion& region = CodeRegion::get();
  std::unique_lock lock(region.mutex);
  const std::optional<std::size_t> offset = region.ranges.take(code.size());
  lock.unlock();
  if (!offset) {
    fail(Error::Kind::memory, "out of memory: cannot map {} bytes for generated code", code.size());
  }
  std::uint8_t* first = region.first + *offset;
  pthread_jit_write_protect_np(0);
  std::ranges::copy(code, first);
  pthread_jit_write_protect_np(1);
  sys_icache_invalidate(first, code.size());
  return first;
}

void unmap_code(std::uint8_t* first, std::size_t bytes) noexcept {
  CodeRegion& region = CodeRegion::get();
  const std::lock_guard lock(region.mutex);
  region.ranges.give_back(static_cast<std::size_t>(first - region.first), bytes);
}

std::string library_file(std::string_view name, int version) {
  if (name == "OpenCL") return "/System/Library/Frameworks/OpenCL.framework/OpenCL";
  return text("lib{}.{}.dylib", name, version);
}

std::span<const char* const> shared_library_flags() {
  // Every library must link the system's own.
  static constexpr std::array kFlags{"-dynamiclib", "-fno-stack-protector"};
  return kFlags;
}

bool is_mounted_noexec(const std::string& folder) {
  struct statfs mount = {};
  return statfs(folder.c_str(), &mount) == 0 && (mount.f_flags & MNT_NOEXEC) != 0;
}

// Not every file system has the fuller kind.
int flush_to_disk(int descriptor) {
  return fcntl(descriptor, F_FULLFSYNC) == 0 ? 0 : fsync(descriptor);
}

std::from_chars_result read_double(const char* first, const char* last, double& value) {
  return read_double_with_strtod(first, last, value);
}

}  // namespace jiffy::os

#endif
