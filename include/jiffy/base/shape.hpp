#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "jiffy/base/small_vector.hpp"

namespace jiffy {

namespace detail {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// A size that wrapped around below zero stays out of range, and does not count from the end.
template <Integer T>
constexpr std::int64_t saturated(T value) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8_t is a number.
  const auto result = static_cast<std::int64_t>(value);
  return std::unsigned_integral<T> && result < 0 ? INT64_MAX : result;
}

/// A short list of integers, from any brace list of them. `Tag` keeps the kinds of list apart.
template <class Tag>
class IntegerList : public SmallVector<std::int64_t, 6> {
 public:
  IntegerList() = default;
  template <Integer First, Integer... Rest>
  IntegerList(First first, Rest... rest) : SmallVector{saturated(first), saturated(rest)...} {}
  explicit IntegerList(std::span<const std::int64_t> items) : SmallVector(items) {}
  template <Integer T>
  IntegerList(const std::vector<T>& items) {
    for (const T item : items) push_back(saturated(item));
  }

  friend bool operator==(const IntegerList& a, const IntegerList& b) {
    return static_cast<const SmallVector&>(a) == static_cast<const SmallVector&>(b);
  }
};

}  // namespace detail

/// A tensor's extent along each axis: `{32, 10}`, or `{}` for a scalar.
using Shape = detail::IntegerList<struct ShapeTag>;

/// Some axes: `1`, `{0, -1}`, or `{}` for none. Negative ones count from the end.
using Axes = detail::IntegerList<struct AxesTag>;

/// "[32, 10]".
std::string to_string(const Shape& shape);
std::string to_string(const Axes& axes);

}  // namespace jiffy
