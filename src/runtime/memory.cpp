#include "runtime/memory.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "base/counter.hpp"
#include "jiffy/base/allocation.hpp"
#include "runtime/size_class.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

namespace jiffy::runtime {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kMaxCachedBytes = std::size_t{256} << 20;

struct FreeBlock {
  FreeBlock* next;
};

/// Has no destructor, so tensors that outlive the thread's other objects can still be freed.
struct Cache {
  std::array<FreeBlock*, SizeClass::kCount> lists;
  std::size_t bytes;
  /// 0 until the thread first allocates, and again once it is exiting.
  std::size_t limit;

  void clear() {
    for (FreeBlock*& list : lists) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
    bytes = 0;
  }
};
constinit thread_local Cache cache{};

constinit std::atomic<std::int64_t> held_total = 0;
constinit std::atomic<std::int64_t> held_peak = 0;
constinit std::atomic<std::int64_t> copied_total = 0;

/// Streaming through a large array otherwise misses the TLB every 4 KiB. A refusal does no harm.
void ask_for_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  std::align(kHugePage, kHugePage, block, bytes);
  madvise(block, bytes - bytes % kHugePage, MADV_HUGEPAGE);
#endif
}

void* allocate_from_system(std::size_t bytes) {
  thread_local const struct Lifetime {
    Lifetime() { cache.limit = kMaxCachedBytes; }
    ~Lifetime() {
      cache.limit = 0;
      cache.clear();
    }
  } lifetime;
  void* block = std::malloc(bytes);
  if (block == nullptr) {
    cache.clear();
    block = std::malloc(bytes);
  }
  if (block == nullptr) detail::fail_without_memory(bytes);
  if (bytes >= 2 * kHugePage) ask_for_huge_pages(block, bytes);
  return block;
}

}  // namespace

void* allocate_block(std::size_t bytes) {
  if (bytes > kMaxCachedBytes) return allocate_from_system(bytes);
  const SizeClass size(bytes);
  FreeBlock* block = cache.lists[size.index];
  if (block == nullptr) return allocate_from_system(size.bytes);
  ASAN_UNPOISON_MEMORY_REGION(block, size.bytes);
  cache.lists[size.index] = block->next;
  cache.bytes -= size.bytes;
  return block;
}

void free_block(void* block, std::size_t bytes) noexcept {
  if (bytes > cache.limit) {
    std::free(block);
    return;
  }
  const SizeClass size(bytes);
  // Starting afresh drops sizes that are out of use, and those in use soon come back.
  if (cache.bytes + size.bytes > cache.limit) cache.clear();
  auto* freed = new (block) FreeBlock{cache.lists[size.index]};
  ASAN_POISON_MEMORY_REGION(freed + 1, size.bytes - sizeof(FreeBlock));
  cache.lists[size.index] = freed;
  cache.bytes += size.bytes;
}

void release_cached_blocks() noexcept { cache.clear(); }

void count_held(std::int64_t bytes) {
  const std::int64_t now = count_up(held_total, bytes) + bytes;
  std::int64_t peak = held_peak.load(std::memory_order_relaxed);
  while (now > peak && !held_peak.compare_exchange_weak(peak, now, std::memory_order_relaxed)) {
  }
}

void count_released(std::int64_t bytes) { count_down(held_total, bytes); }

std::int64_t bytes_in_use() { return held_total.load(std::memory_order_relaxed); }
std::int64_t peak_bytes() { return held_peak.load(std::memory_order_relaxed); }
void reset_peak_bytes() { held_peak.store(bytes_in_use(), std::memory_order_relaxed); }

void count_copied(std::int64_t bytes) {
  if (bytes != 0) count_up(copied_total, bytes);
}
std::int64_t copied_bytes() { return copied_total.load(std::memory_order_relaxed); }

}  // namespace jiffy::runtime
