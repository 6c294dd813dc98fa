#pragma once

#include <cstddef>
#include <cstdint>

namespace jiffy::runtime {

/// Memory from this thread's cache of freed blocks, or else from the system. That cache is why a
/// warm call allocates nothing and takes no lock. Throws if there is no memory.
void* allocate_block(std::size_t bytes);
/// `bytes` is what was asked for. Any thread may free a block.
void free_block(void* block, std::size_t bytes) noexcept;

/// Gives this thread's cache back to `malloc`, for blocks of other sizes to be made of.
void release_cached_blocks() noexcept;

void count_held(std::int64_t bytes);
void count_released(std::int64_t bytes);
/// Over all threads, the bytes that buffers hold, and the most that they have held since a reset.
std::int64_t bytes_in_use();
std::int64_t peak_bytes();
void reset_peak_bytes();

/// A running total of the bytes moved from one array to another, as they were.
void count_copied(std::int64_t bytes);
std::int64_t copied_bytes();

}  // namespace jiffy::runtime
