#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "jiffy/base/allocation.hpp"
#include "jiffy/base/dtype.hpp"
#include "jiffy/base/error.hpp"
#include "jiffy/base/shape.hpp"

namespace jiffy {

class Index;
class Selection;
class Tensor;

namespace detail {
struct Node;
struct TensorAccess;

/// No thread observes reads of the handles of this scope, or of a later one. See reads.hpp.
inline constinit std::atomic<std::int64_t> unobserved_scope = INT64_MIN;
void note_read(const Tensor& handle) noexcept;
}  // namespace detail

/// A cheap handle to an immutable array. Operations on it are recorded, and run when a value is
/// read.
class Tensor {
 public:
  /// No value yet. Using it, other than by assigning to it, is an error.
  Tensor() noexcept;

  /// A plain number. It is weak: it takes the other operand's dtype, within its kind.
  template <Element T>
  Tensor(T number) : Tensor(dtype_of<T>, &number) {}

  /// Braces alone never make tensor data: use `asarray`.
  template <Element T>
  Tensor(std::initializer_list<T>) = delete;

  Tensor(const Tensor& other) noexcept;
  Tensor(Tensor&& other) noexcept;
  ~Tensor();

  /// Throws inside a traced function, if this handle belongs to the code outside it.
  Tensor& operator=(Tensor other);

  bool has_value() const noexcept { return node() != nullptr; }
  DType dtype() const;
  const Shape& shape() const;
  /// The extent along one axis; a negative one counts from the end.
  std::int64_t shape(std::int64_t axis) const;
  std::int64_t ndim() const;
  /// The number of elements.
  std::int64_t size() const;

  /// The only element, converted to `T`.
  template <Element T>
  T item() const {
    T value{};
    read_item(dtype_of<T>, &value);
    return value;
  }

  /// The elements in row-major order, converted to `T`.
  template <Element T>
  std::vector<T> to_vector() const {
    std::vector<T> values = detail::vector_of<T>(readable_size());
    if constexpr (std::same_as<T, bool>) {
      std::vector<std::uint8_t> flags = detail::vector_of<std::uint8_t>(values.size());
      read(bool_, flags.data());
      values.assign(flags.begin(), flags.end());
    } else {
      read(dtype_of<T>, values.data());
    }
    return values;
  }

  /// The elements' bytes in row-major order.
  std::vector<std::byte> to_bytes() const;

  /// Reads a part, as NumPy's brackets do: `x(1, ellipsis, slice(0, 8, 2))`.
  template <std::convertible_to<Index>... Indices>
  Tensor operator()(const Indices&... indices) const;
  Tensor operator()(std::span<const Index> indices) const;

  /// Names a part to assign to: `x.at(0, slice(1, 3)) = v`. Other handles keep the old value.
  template <std::convertible_to<Index>... Indices>
  Selection at(const Indices&... indices) &;
  Selection at(std::span<const Index> indices) &;

 private:
  friend struct detail::TensorAccess;

  Tensor(DType dtype, const void* number);
  detail::Node* node() const noexcept {
    if (scope_.load(std::memory_order_relaxed) <
        detail::unobserved_scope.load(std::memory_order_relaxed)) [[unlikely]]
      detail::note_read(*this);
    return node_;
  }
  /// Tells whatever watches it, and returns whether it is from outside the innermost trace.
  bool prepare_to_change() noexcept;
  std::size_t readable_size() const;
  void read(DType dtype, void* destination) const;
  void read_item(DType dtype, void* destination) const;

  detail::Node* node_ = nullptr;
  /// The trace that was open when this handle was made. Negative while the handle is watched.
  mutable std::atomic<std::int64_t> scope_;
};

/// Python's `start:stop:step`.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};

/// `slice()` is a whole axis, and `{}` an open end: `slice(2, {})`, `slice({}, {}, -1)`.
inline Slice slice() { return {}; }
inline Slice slice(std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
                   std::int64_t step = 1) {
  return {start, stop, step};
}

/// `length` neighbours from a position that may be known only at run time.
struct DynamicSlice {
  Tensor start;
  std::int64_t length = 0;
};

/// `start` is an integer scalar, and counts from the end if negative. Unlike a `slice`, this one is
/// never cut short: it is an error if it does not fit.
inline DynamicSlice dynamic_slice(const Tensor& start, std::int64_t length) {
  return {start, length};
}

/// As many whole axes as the other indices leave.
inline constexpr struct Ellipsis {
} ellipsis;

/// A new axis of extent 1.
inline constexpr struct NewAxis {
} newaxis;

/// One entry of an index list. As in NumPy, integer tensors are broadcast together and name a
/// position each, and a bool tensor is a mask over as many axes as it has.
class Index {
 public:
  template <detail::Integer T>
  Index(T position) : kind_(Kind::position), slice_{.start = detail::saturated(position)} {}
  Index(const Slice& range) : kind_(Kind::range), slice_(range) {}
  Index(const DynamicSlice& range)
      : kind_(Kind::dynamic_range), slice_{.stop = range.length}, tensor_(range.start) {}
  Index(Ellipsis /*unused*/) : kind_(Kind::rest) {}
  Index(NewAxis /*unused*/) : kind_(Kind::new_axis) {}
  template <std::same_as<Tensor> T>
  Index(T position) : kind_(Kind::computed), tensor_(std::move(position)) {}

 private:
  friend struct detail::TensorAccess;
  enum class Kind : std::uint8_t { position, range, dynamic_range, rest, new_axis, computed };

  Kind kind_;
  Slice slice_;
  Tensor tensor_;
};

/// What `Tensor::at` returns. The value is broadcast to the part's shape.
class Selection {
 public:
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;
  ~Selection() = default;

  /// Where a position is named twice, the last value wins.
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): there is nothing to chain.
  void operator=(const Tensor& value) &&;

  // A position that is named twice takes both values.
  void operator+=(const Tensor& value) &&;
  void operator-=(const Tensor& value) &&;
  void max(const Tensor& value) &&;
  void min(const Tensor& value) &&;

  // Not through integer tensors that have axes, which could name a position twice.
  void operator*=(const Tensor& value) &&;
  void operator/=(const Tensor& value) &&;

 private:
  friend class Tensor;
  Selection(Tensor& target, std::span<const Index> indices)
      : target_(&target), indices_(indices.begin(), indices.end()) {}

  Tensor* target_;
  std::vector<Index> indices_;
};

template <std::convertible_to<Index>... Indices>
Tensor Tensor::operator()(const Indices&... indices) const {
  return (*this)(std::array<Index, sizeof...(Indices)>{indices...});
}

template <std::convertible_to<Index>... Indices>
Selection Tensor::at(const Indices&... indices) & {
  return at(std::array<Index, sizeof...(Indices)>{indices...});
}

}  // namespace jiffy
