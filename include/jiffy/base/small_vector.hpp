#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace jiffy::detail {

/// A vector of plain values that allocates only once it outgrows `Inline` of them.
template <class T, std::size_t Inline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  // NOLINTNEXTLINE(modernize-use-equals-default): `= default` would let `{}` zero the storage.
  SmallVector() {}
  SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(const SmallVector& other) {
    if (other.capacity_ > Inline) {
      append(other);
    } else {
      std::memcpy(local_, other.local_, sizeof local_);
      size_ = other.size_;
    }
  }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    size_ = 0;
    append(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    take(other);
    return *this;
  }

  static SmallVector filled(std::size_t count, T item) {
    SmallVector result;
    result.resize(count, item);
    return result;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  const T* data() const { return items_; }
  T* begin() { return items_; }
  const T* begin() const { return items_; }
  T* end() { return items_ + size_; }
  const T* end() const { return items_ + size_; }
  T& operator[](std::size_t index) { return items_[index]; }
  const T& operator[](std::size_t index) const { return items_[index]; }
  T& back() { return items_[size_ - 1]; }
  const T& back() const { return items_[size_ - 1]; }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T item) {
    reserve(size_ + 1);
    items_[size_++] = item;
  }
  /// `items` must lie outside this vector.
  void append(std::span<const T> items) {
    T* next = extend(items.size());
    for (const T& item : items) *next++ = item;
  }
  /// Adds items for the caller to write, and returns the first.
  T* extend(std::size_t count) {
    reserve(size_ + count);
    return items_ + std::exchange(size_, static_cast<std::uint32_t>(size_ + count));
  }
  void reserve(std::size_t count) {
    if (count > capacity_) [[unlikely]]
      grow(count + capacity_);
  }
  void resize(std::size_t count, T item = {}) {
    reserve(count);
    for (T* next = end(); next < items_ + count; ++next) *next = item;
    size_ = static_cast<std::uint32_t>(count);
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
  static constexpr std::size_t kItemBytes = sizeof(T);

  T* local() { return reinterpret_cast<T*>(local_); }

  [[gnu::noinline]] void grow(std::size_t capacity) {
    void* grown = ::operator new(capacity * kItemBytes);
    std::memcpy(grown, static_cast<void*>(items_), size_ * kItemBytes);
    release();
    items_ = static_cast<T*>(grown);
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  void release() {
    if (capacity_ > Inline) ::operator delete(static_cast<void*>(items_));
  }
  void take(SmallVector& other) {
    size_ = other.size_;
    capacity_ = other.capacity_;
    items_ = capacity_ > Inline ? other.items_ : local();
    std::memcpy(local_, other.local_, sizeof local_);
    other.items_ = other.local();
    other.size_ = 0;
    other.capacity_ = Inline;
  }

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): raw storage.
  alignas(T) std::byte local_[Inline * kItemBytes];
  T* items_ = local();
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Inline;
};

}  // namespace jiffy::detail
