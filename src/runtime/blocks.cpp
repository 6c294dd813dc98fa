#include "runtime/blocks.hpp"

#include <cstdlib>
#include <utility>

#include "base/os.hpp"
#include "jiffy/base/allocation.hpp"

namespace jiffy::runtime {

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
  os::ask_for_huge_pages(block, bytes);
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
