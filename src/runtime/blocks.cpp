#include "runtime/blocks.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <utility>

#include "jiffy/base/allocation.hpp"

namespace jiffy::runtime {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Streaming through a large array otherwise misses the TLB every 4 KiB. A refusal does no harm.
void ask_for_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  std::align(kHugePage, kHugePage, block, bytes);
  madvise(block, bytes - bytes % kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace

void Blocks::clear() noexcept {
  for (FreeBlock*& list : lists_) {
    while (list != nullptr) std::free(std::exchange(list, list->next));
  }
  bytes_ = 0;
}

void* Blocks::allocate_from_system(std::size_t bytes) {
  thread_local const struct Lifetime {
    Lifetime() { of_this_thread().limit_ = kMaxCachedBytes; }
    ~Lifetime() {
      of_this_thread().limit_ = 0;
      of_this_thread().clear();
    }
  } lifetime;
  void* block = std::malloc(bytes);
  if (block == nullptr) {
    clear();
    block = std::malloc(bytes);
  }
  if (block == nullptr) detail::fail_without_memory(bytes);
  if (bytes >= 2 * kHugePage) ask_for_huge_pages(block, bytes);
  return block;
}

bool Blocks::makes_room_for(void* block, std::size_t bytes) noexcept {
  if (bytes > limit_) {
    std::free(block);
    return false;
  }
  // Starting afresh drops sizes that are out of use, and those in use soon come back.
  clear();
  return true;
}

}  // namespace jiffy::runtime
