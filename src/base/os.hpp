#pragma once

// What differs between Linux and macOS: `os/linux.cpp` and `os/macos.cpp` each define all of it.
// The rest of the library keeps to C++ and POSIX.

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 32
#include <sys/single_threaded.h>
#endif

namespace jiffy::os {

/// The `NAME=value` entries, ending with a null. It may be null itself.
char** environment();

/// True only if the process has never started a thread.
inline bool has_one_thread() {
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 32
  return __libc_single_threaded != 0;
#else
  return false;
#endif
}

/// How many CPUs this thread may be scheduled on, or 0 if the system does not say.
int allowed_cpus();
/// What the CPU calls itself, or "CPU".
std::string cpu_name();

/// Of one core. 0 where the system does not say.
struct CacheSizes {
  std::int64_t level1_data = 0;
  std::int64_t level2 = 0;
};
CacheSizes cache_sizes();

/// Streaming through a large array otherwise misses the TLB at each page. A refusal does no harm.
void ask_for_huge_pages(void* block, std::size_t bytes);

/// A copy of some machine code that any thread can run, aligned for any vector. A forked child
/// shares nothing writable with its parent. Throws if the process may not have one.
std::uint8_t* map_code(std::span<const std::uint8_t> code);
void unmap_code(std::uint8_t* first, std::size_t bytes) noexcept;

/// What the loader calls a shared library: "libmpi.so.40" for "mpi" and 40.
std::string library_file(std::string_view name, int version);
/// The C compiler's flags for a library to be loaded into this process.
std::span<const char* const> shared_library_flags();
/// Whether no library can be loaded from this folder's file system.
bool is_mounted_noexec(const std::string& folder);

/// As `fsync`, but it also waits for the drive's own cache.
int flush_to_disk(int descriptor);

/// As `std::from_chars`, which Apple's library has for a double only from macOS 26.
std::from_chars_result read_double(const char* first, const char* last, double& value);

}  // namespace jiffy::os
