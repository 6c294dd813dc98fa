#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

namespace detail {

/// A vector, array or span of numbers.
template <class Range>
concept Elements = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                   Element<std::ranges::range_value_t<Range>>;

Tensor copy_elements(const void* data, std::size_t count, DType dtype, const Shape& shape);
Tensor borrow_elements(const void* data, std::size_t count, DType dtype, const Shape& shape);
Tensor complex_linspace(const Tensor& start, const Tensor& stop, std::int64_t count, DType dtype,
                        bool endpoint);

/// As `from_bytes`, but `write` puts them straight into the tensor's own memory.
Tensor write_bytes(const Shape& shape, DType dtype,
                   const std::function<void(std::span<std::byte>)>& write);

}  // namespace detail

/// A copy of row-major values, with their own dtype: `asarray<float>({1, 2, 3, 4}, {2, 2})`.
/// Without a shape, the result has one axis.
template <Element T>
Tensor asarray(std::initializer_list<T> values, const Shape& shape) {
  return detail::copy_elements(values.begin(), values.size(), dtype_of<T>, shape);
}
template <Element T>
Tensor asarray(std::initializer_list<T> values) {
  return asarray(values, Shape{values.size()});
}
template <detail::Elements Range>
Tensor asarray(const Range& values, const Shape& shape) {
  return detail::copy_elements(std::ranges::data(values), std::ranges::size(values),
                               dtype_of<std::ranges::range_value_t<Range>>, shape);
}
template <detail::Elements Range>
Tensor asarray(const Range& values) {
  return asarray(values, Shape{std::ranges::size(values)});
}
/// A template, so that a brace list never converts to it.
template <std::same_as<std::vector<bool>> Flags>
Tensor asarray(const Flags& flags, const Shape& shape) {
  const std::vector<std::uint8_t> bytes(flags.begin(), flags.end());
  return detail::copy_elements(bytes.data(), bytes.size(), bool_, shape);
}
template <std::same_as<std::vector<bool>> Flags>
Tensor asarray(const Flags& flags) {
  return asarray(flags, Shape{flags.size()});
}

/// A tensor or a plain number, in this dtype or its own. It is never weak.
Tensor asarray(const Tensor& x, std::optional<DType> dtype = {});

/// A copy of row-major elements given as bytes, in this machine's order, at any alignment.
Tensor from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType dtype);

/// Row-major values, not copied. They must stay as they are for as long as the tensor, its views
/// or pending work on it exist. Jiffy never writes to them.
template <detail::Elements Range>
  requires std::ranges::borrowed_range<Range>
Tensor borrow(Range&& values, const Shape& shape) {
  return detail::borrow_elements(std::ranges::data(values), std::ranges::size(values),
                                 dtype_of<std::ranges::range_value_t<Range>>, shape);
}

/// `value` at every position. A plain number gives complex64, float32, int64 or bool, by its kind.
Tensor full(const Shape& shape, const Tensor& value, std::optional<DType> dtype = {});
Tensor zeros(const Shape& shape, DType dtype = float32);
Tensor ones(const Shape& shape, DType dtype = float32);
/// A tensor is never uninitialised, and zeros take no storage, so these are zeros.
Tensor empty(const Shape& shape, DType dtype = float32);

/// With the shape of `x`, and by default its dtype.
Tensor full_like(const Tensor& x, const Tensor& value, std::optional<DType> dtype = {});
Tensor zeros_like(const Tensor& x, std::optional<DType> dtype = {});
Tensor ones_like(const Tensor& x, std::optional<DType> dtype = {});
Tensor empty_like(const Tensor& x, std::optional<DType> dtype = {});

/// The numbers from `start` up to, and without, `stop`. They are int64 if all the arguments are
/// integers, and float32 otherwise. The arguments are read, so they cannot be traced.
Tensor arange(const Tensor& stop, std::optional<DType> dtype = {});
Tensor arange(const Tensor& start, const Tensor& stop, const Tensor& step = 1,
              std::optional<DType> dtype = {});

/// `count` evenly spaced numbers from `start`. `stop` is the last, or without `endpoint` would be
/// the next. An integer dtype rounds them down.
Tensor linspace(double start, double stop, std::int64_t count, DType dtype = float32,
                bool endpoint = true);
/// Along a line in the complex plane.
template <ComplexElement T>
Tensor linspace(T start, T stop, std::int64_t count, DType dtype = complex64,
                bool endpoint = true) {
  return detail::complex_linspace(start, stop, count, dtype, endpoint);
}

/// Ones on diagonal `k`, and zeros elsewhere. Diagonals above the main one are positive.
Tensor eye(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t k = 0,
           DType dtype = float32);
Tensor eye(std::int64_t rows, DType dtype);

/// Matrices in the last two axes, with zeros above diagonal `k`.
Tensor tril(const Tensor& x, std::int64_t k = 0);
/// With zeros below it.
Tensor triu(const Tensor& x, std::int64_t k = 0);

/// With `ij`, vector `n` runs along axis `n` of a grid. With `xy`, the first two change places.
enum class GridIndexing : std::uint8_t { xy, ij };

/// Each vector, broadcast to the grid that they span.
std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors,
                             GridIndexing indexing = GridIndexing::xy);

}  // namespace jiffy
