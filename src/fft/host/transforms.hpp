#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

// Transforms of row-major arrays on the host, for `T` of float or double. No input overlaps its
// output. Each thread keeps the tables for the lengths that it has met, up to a limit.

namespace jiffy::fft {

/// Along the middle axis of [outer, length, inner]. `inner` is 1, or else it `suits_columns`.
template <class T>
void transform_complex(const std::complex<T>* from, std::complex<T>* to, std::int64_t outer,
                       std::int64_t length, std::int64_t inner, bool is_backward, T scale);

/// Whether a transform along an axis that is not the last is quicker than moving it there.
bool suits_columns(std::int64_t length, std::int64_t inner);

/// From rows of this length to the first `length / 2 + 1` terms of their forward transforms.
template <class T>
void transform_reals(const T* from, std::complex<T>* to, std::int64_t rows, std::int64_t length,
                     T scale);

/// From such terms, by the backward transform.
template <class T>
void transform_to_reals(const std::complex<T>* from, T* to, std::int64_t rows, std::int64_t length,
                        T scale);

/// Bluestein's method. A transform is the input times `chirp`, convolved with the chirp's
/// conjugate, times `chirp` again.
template <class T>
struct Convolution {
  explicit Convolution(std::int64_t length);

  std::vector<std::complex<T>> chirp;
  /// The transform of that conjugate, over its length, which is the `convolution_length`.
  std::vector<std::complex<T>> filter;
};

template <class T>
std::shared_ptr<const Convolution<T>> convolution_for(std::int64_t length);

}  // namespace jiffy::fft
