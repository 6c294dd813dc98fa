#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

// Transforms many lines of one length, each in a lane of the CPU's vectors. A block of lines is
// read into a small buffer, goes through all its stages there, and is then written out.

namespace jiffy::fft {

/// The stages for a length that needs no convolution.
template <class T>
struct Stages {
  explicit Stages(std::int64_t length);

  std::int64_t length() const { return std::ssize(roots); }

  std::vector<std::int64_t> radices;
  std::vector<std::complex<T>> roots;
};

/// Lines are the rows of a row-major matrix, or its columns.
enum class Lie : std::uint8_t { in_rows, in_columns };

template <class T>
struct Lines {
  const Stages<T>& stages;
  std::int64_t count;
  /// They must not overlap.
  const std::complex<T>* from;
  std::complex<T>* to;
  Lie source;
  Lie destination;
  /// Whether the parts change places as they are read, and as they are written.
  bool swaps_first;
  bool swaps_last;
  T scale = 1;
  /// If any, from `twiddles_for`. They multiply the results, in place of a scale and a swap.
  const T* twiddles = nullptr;
};

/// The forward transform of each line, in vectors of 16 bytes or more that the CPU has.
template <class T>
void transform_lines(const Lines<T>& lines, std::size_t vector_bytes);

/// The factors between the two passes of a transform that is seen as a matrix with `count` columns
/// of this length, in the order that those vectors take them. There must be a column for each lane.
template <class T>
std::vector<T> twiddles_for(std::int64_t length, std::int64_t count, std::size_t vector_bytes);

}  // namespace jiffy::fft
