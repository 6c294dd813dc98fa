#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "base/counter.hpp"
#include "runtime/memory.hpp"

namespace jiffy::runtime {

class Accelerator;
class Mirror;

/// A counted reference to bytes that start on a cache line.
///
/// Accelerators may hold *mirrors* of them, which are never out of date. What a program writes in a
/// mirror reaches the host only when it is fetched; until then, the host's pages are not touched.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::int64_t bytes);
  /// Has no bytes of its own, but keeps alive so many of another library's.
  Buffer(std::shared_ptr<const void> foreign, std::int64_t bytes);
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

  bool has_bytes() const { return header_ != nullptr && header_->data != nullptr; }
  std::byte* data() const { return header_->data; }
  /// The memory that it holds, which is a little more than was asked for.
  std::int64_t size() const {
    return header_ == nullptr ? 0 : static_cast<std::int64_t>(header_->block_bytes);
  }
  /// Whether there are bytes, and nothing else refers to them.
  bool is_unique() const {
    return has_bytes() && header_->references.load(std::memory_order_acquire) == 1;
  }

  /// Brings the host's bytes up to date. Before they are written, the mirrors must go too.
  void fetch(bool is_for_writing = false) const {
    if (header_ != nullptr && header_->mirrors.load(std::memory_order_acquire) != nullptr)
        [[unlikely]]
      fetch_from_mirror(is_for_writing);
  }
  /// Its mirror there, which is made if need be. Only if it `is_read` does a new one get the bytes.
  Mirror& mirror_on(Accelerator& accelerator, bool is_read) const;
  /// Makes that mirror the only good copy.
  void mark_written_on(const Accelerator& accelerator) const;
  /// A copy of some of its bytes. If only an accelerator has them, it is made there.
  Buffer copy(std::int64_t offset, std::int64_t bytes) const;

 private:
  struct Mirrors;
  struct Header {
    std::atomic<std::size_t> references;
    std::size_t block_bytes;
    /// Null in a `ForeignHeader`.
    std::byte* data;
    std::atomic<Mirrors*> mirrors = nullptr;
  };
  struct ForeignHeader;

  Mirrors& mirrors() const;
  void fetch_from_mirror(bool is_for_writing) const;
  void release() noexcept;

  Header* header_ = nullptr;
};

}  // namespace jiffy::runtime
