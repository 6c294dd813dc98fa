#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "base/counter.hpp"

namespace jiffy::runtime {

/// Memory from this thread's cache of freed blocks, or else from the system. That cache is why a
/// warm call allocates nothing and takes no lock. Throws if there is no memory.
void* allocate_block(std::size_t bytes);
/// `bytes` is what was asked for. Any thread may free a block.
void free_block(void* block, std::size_t bytes) noexcept;

/// Over all threads, the bytes that buffers hold, and the most that they have held since a reset.
std::int64_t bytes_in_use();
std::int64_t peak_bytes();
void reset_peak_bytes();

/// A running total of the bytes moved from one array to another, as they were.
void count_copied(std::int64_t bytes);
std::int64_t copied_bytes();

/// A counted reference to bytes that start on a cache line.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::int64_t bytes);
  /// Has no bytes of its own, but keeps alive those of another library.
  explicit Buffer(std::shared_ptr<const void> foreign);
  Buffer(const Buffer& other) noexcept : header_(other.header_) {
    if (header_ != nullptr) count_up(header_->references);
  }
  Buffer(Buffer&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  ~Buffer() {
    if (header_ != nullptr) release();
  }

  std::byte* data() const { return header_->data; }
  /// The memory that it holds, which is a little more than was asked for.
  std::int64_t size() const {
    return header_ == nullptr ? 0 : static_cast<std::int64_t>(header_->block_bytes);
  }
  /// Whether there are bytes, and nothing else refers to them.
  bool is_unique() const {
    return header_ != nullptr && header_->data != nullptr &&
           header_->references.load(std::memory_order_acquire) == 1;
  }

 private:
  struct Header {
    std::atomic<std::size_t> references;
    std::size_t block_bytes;
    /// Null in a `ForeignHeader`.
    std::byte* data;
  };
  struct ForeignHeader;

  void release() noexcept;

  Header* header_ = nullptr;
};

}  // namespace jiffy::runtime
