#include "backend/native/code_pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "base/fail.hpp"

namespace jiffy::native {

CodePages::CodePages(std::span<const std::uint8_t> code) : size_(code.size()) {
  if (code.empty()) return;
  void* pages = mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED)
    fail(Error::Kind::memory, "out of memory: cannot map {} bytes for generated code", size_);
  pages_ = static_cast<std::uint8_t*>(pages);
  std::ranges::copy(code, pages_);
  // An Arm core's instruction cache does not see stores.
  __builtin___clear_cache(static_cast<char*>(pages), static_cast<char*>(pages) + size_);
  if (mprotect(pages, size_, PROT_READ | PROT_EXEC) != 0) {
    const std::string reason = std::generic_category().message(errno);
    munmap(pages, size_);
    fail("cannot make generated code executable: {}", reason);
  }
}

CodePages::~CodePages() {
  if (pages_ != nullptr) munmap(pages_, size_);
}

bool CodePages::are_allowed() {
  try {
    const CodePages trial(std::array<std::uint8_t, 1>{});
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace jiffy::native
