#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

#include "graph/primitive.hpp"
#include "runtime/word_vectors.hpp"

// The host's routines take matrices one at a time, and work on them in double precision. Their
// vector code has no sums across lanes, so every instruction set gives the same bits.

namespace jiffy::linalg::host {

using Arrays = std::span<const graph::HostArray>;

using Complex = std::complex<double>;

/// How many doubles a number is.
template <class T>
inline constexpr std::int64_t kParts = std::same_as<T, Complex> ? 2 : 1;

inline double conjugate(double x) { return x; }
inline Complex conjugate(Complex z) { return std::conj(z); }
inline double size_of_parts(double x) { return std::abs(x); }
inline double size_of_parts(Complex z) { return std::abs(z.real()) + std::abs(z.imag()); }
inline double times(double x, double y) { return x * y; }
/// Without the test for infinities that keeps `*` from being vectorised.
inline Complex times(Complex x, Complex y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

inline constexpr double kEps = std::numeric_limits<double>::epsilon();

/// Part of a float32 or float64 array, as a matrix.
struct Window {
  /// One of the matrices in the array's last two axes.
  Window(const graph::HostArray& array, std::int64_t matrix);

  Window part(std::int64_t first_row, std::int64_t row_count) const;
  Window transposed() const;

  std::byte* first;
  DType dtype;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_step;
  std::int64_t column_step = 1;
};

std::int64_t matrix_count(const graph::HostArray& array);

/// The doubles in a cache line, which are a whole number of vectors.
inline constexpr std::int64_t kLine = 8;

/// A matrix whose rows are whole lines.
class Workspace {
 public:
  Workspace(std::int64_t rows, std::int64_t columns);

  double* operator[](std::int64_t row) { return data_ + row * stride_; }
  const double* operator[](std::int64_t row) const { return data_ + row * stride_; }

  /// Into the top left corner. The rest of each row's last line becomes zero.
  void load(const Window& source);
  void store(const Window& target, std::int64_t first_row = 0) const;

 private:
  std::int64_t stride_;
  std::vector<double> storage_;
  double* data_;
};

template <std::size_t Bytes>
struct Doubles {
  // NOLINTNEXTLINE(modernize-use-using): GCC ignores the attributes on a dependent alias.
  typedef double Vector __attribute__((vector_size(Bytes), may_alias));
  static constexpr std::int64_t kLanes = Bytes / sizeof(double);

  static Vector* at(double* aligned) { return reinterpret_cast<Vector*>(aligned); }
};

/// The most columns that are worked on together, in registers.
inline constexpr std::int64_t kStrip = 4 * kLine;

/// Covers the columns from the start of a line to `end`, and the rest of the last line, with calls
/// of `work(first, columns)`, where `columns` is a constant.
template <class Work>
void for_each_strip(std::int64_t first, std::int64_t end, const Work& work) {
  for (; first + kStrip - kLine < end; first += kStrip)
    work(first, std::integral_constant<std::int64_t, kStrip>());
  for (; first + kLine < end; first += 2 * kLine)
    work(first, std::integral_constant<std::int64_t, 2 * kLine>());
  if (first < end) work(first, std::integral_constant<std::int64_t, kLine>());
}

/// Calls `work(Doubles<bytes>())`, compiled for the CPU's widest vectors.
template <class Work>
void with_doubles(const Work& work) {
  runtime::with_vectors(runtime::widest_vector_bytes(),
                        [&](auto bytes) { work(Doubles<decltype(bytes)::value>()); });
}

}  // namespace jiffy::linalg::host
