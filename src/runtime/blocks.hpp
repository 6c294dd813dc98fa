#pragma once

#include <array>
#include <cstddef>
#include <new>

#include "runtime/size_class.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

namespace jiffy::runtime {

/// A thread's cache of freed blocks, which is why a warm call allocates nothing and takes no lock.
/// It has no destructor, so tensors that outlive the thread's other objects can still be freed.
class Blocks {
 public:
  static Blocks& of_this_thread() {
    static constinit thread_local Blocks blocks;
    return blocks;
  }

  /// Throws if there is no memory.
  void* allocate(std::size_t bytes) {
    if (bytes > kMaxCachedBytes) return allocate_from_system(bytes);
    const SizeClass size(bytes);
    FreeBlock* block = lists_[size.index];
    if (block == nullptr) return allocate_from_system(size.bytes);
    ASAN_UNPOISON_MEMORY_REGION(block, size.bytes);
    lists_[size.index] = block->next;
    bytes_ -= size.bytes;
    return block;
  }

  /// `bytes` is what was asked for. The block may be another thread's.
  void free(void* block, std::size_t bytes) noexcept {
    const SizeClass size(bytes);
    if (bytes_ + size.bytes > limit_ && !makes_room_for(block, size.bytes)) return;
    auto* freed = new (block) FreeBlock{lists_[size.index]};
    ASAN_POISON_MEMORY_REGION(freed + 1, size.bytes - sizeof(FreeBlock));
    lists_[size.index] = freed;
    bytes_ += size.bytes;
  }

  /// Gives them all back to `malloc`, for blocks of other sizes to be made of.
  void clear() noexcept;

 private:
  static constexpr std::size_t kMaxCachedBytes = std::size_t{256} << 20;

  struct FreeBlock {
    FreeBlock* next;
  };

  void* allocate_from_system(std::size_t bytes);
  /// Or else gives the block to the system.
  bool makes_room_for(void* block, std::size_t bytes) noexcept;

  std::array<FreeBlock*, SizeClass::kCount> lists_{};
  std::size_t bytes_ = 0;
  /// 0 until the thread first allocates, and again once it is exiting.
  std::size_t limit_ = 0;
};

}  // namespace jiffy::runtime
