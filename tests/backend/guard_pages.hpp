#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>

#include "base/float_mode.hpp"

// Sanitizers cannot see generated code, so tests run it between pages that fault.

namespace jiffy::test {

/// The end of a buffer that touches an inaccessible page.
enum class Flush : std::uint8_t { end, start };

/// Its bits start as ones, so a float that is read before it is written is NaN.
class GuardedBuffer {
 public:
  GuardedBuffer(std::int64_t bytes, Flush flush) {
    const auto size = static_cast<std::size_t>(bytes);
    pages_ = take_pages(size);
    bytes_ = flush == Flush::end ? pages_.last(size) : pages_.first(size);
    std::memset(bytes_.data(), 0xff, size);
  }
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer() { spare.emplace(pages_.size(), pages_.data()); }

  std::byte* data() const { return bytes_.data(); }
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  static std::span<std::byte> take_pages(std::size_t bytes) {
    static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t inside = std::bit_ceil(std::max(bytes, page));
    if (const auto found = spare.extract(inside)) return {found.mapped(), inside};
    // As wide as the buffer, to catch a whole row too many.
    const std::size_t guard = inside;
    void* mapped = mmap(nullptr, inside + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::byte* first = static_cast<std::byte*>(mapped) + guard;
    if (mapped == MAP_FAILED || mprotect(first, inside, PROT_READ | PROT_WRITE) != 0) {
      throw std::runtime_error("cannot map guarded memory");
    }
    return {first, inside};
  }

  /// Pages by their size. Mapping them anew would take longer than most programs do.
  static inline std::multimap<std::size_t, std::byte*> spare;

  std::span<std::byte> pages_;
  std::span<std::byte> bytes_;
};

/// The inaccessible address that the action touches, if any. It is then abandoned, and leaks what
/// it held; but the test lives on, to shrink the program and print it.
inline std::optional<const std::byte*> faulting_address(const std::function<void()>& action) {
  static sigjmp_buf landing;
  static void* volatile address;
  const FloatMode restored_on_return;
  struct Handler {
    struct sigaction before = {};

    Handler() {
      struct sigaction jump = {};
      jump.sa_flags = SA_SIGINFO | SA_NODEFER;
      jump.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* /*context*/) {
        address = info->si_addr;
        siglongjmp(landing, 1);
      };
      sigaction(SIGSEGV, &jump, &before);
    }
    ~Handler() { sigaction(SIGSEGV, &before, nullptr); }
  } const handler;
  if (sigsetjmp(landing, 0) != 0) return static_cast<const std::byte*>(address);
  action();
  return std::nullopt;
}

}  // namespace jiffy::test
