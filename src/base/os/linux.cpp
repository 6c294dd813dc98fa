#ifdef __linux__

#include <sched.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>
#include <thread>

#include "base/fail.hpp"
#include "base/os.hpp"

namespace jiffy::os {

char** environment() { return environ; }

int allowed_cpus() {
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0
             ? CPU_COUNT(&mask)
             : static_cast<int>(std::thread::hardware_concurrency());
}

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

CacheSizes cache_sizes() {
  return {.level1_data = std::max(0L, sysconf(_SC_LEVEL1_DCACHE_SIZE)),
          .level2 = std::max(0L, sysconf(_SC_LEVEL2_CACHE_SIZE))};
}

void ask_for_huge_pages(void* block, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (bytes < 2 * kHugePage) return;
  std::align(kHugePage, kHugePage, block, bytes);
  madvise(block, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

// The pages are written once and then made executable, and are never both at once.
std::uint8_t* map_code(std::span<const std::uint8_t> code) {
  void* pages = mmap(nullptr, code.size(), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) {
    fail(Error::Kind::memory, "out of memory: cannot map {} bytes for generated code", code.size());
  }
  std::ranges::copy(code, static_cast<std::uint8_t*>(pages));
  // An Arm core's instruction cache does not see stores.
  __builtin___clear_cache(static_cast<char*>(pages), static_cast<char*>(pages) + code.size());
  if (mprotect(pages, code.size(), PROT_READ | PROT_EXEC) != 0) {
    const std::string reason = std::generic_category().message(errno);
    munmap(pages, code.size());
    fail("cannot make generated code executable: {}", reason);
  }
  return static_cast<std::uint8_t*>(pages);
}

void unmap_code(std::uint8_t* first, std::size_t bytes) noexcept { munmap(first, bytes); }

std::string library_file(std::string_view name, int version) {
  return text("lib{}.so.{}", name, version);
}

std::span<const char* const> shared_library_flags() {
  // The process has the C library already.
  static constexpr std::array kFlags{"-shared", "-fPIC", "-nostdlib", "-fno-stack-protector"};
  return kFlags;
}

bool is_mounted_noexec(const std::string& folder) {
  struct statvfs mount = {};
  return statvfs(folder.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0;
}

int flush_to_disk(int descriptor) { return fsync(descriptor); }

std::from_chars_result read_double(const char* first, const char* last, double& value) {
  return std::from_chars(first, last, value);
}

}  // namespace jiffy::os

#endif
