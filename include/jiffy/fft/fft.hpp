#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/ops/optional_axes.hpp"
#include "jiffy/tensor/tensor.hpp"

// Discrete Fourier transforms of any length, as in NumPy and the array API. They work in double
// precision for float64 and complex128, and otherwise in single.

namespace jiffy::fft {

/// Which direction is divided by the length. With `ortho`, each is divided by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct AxisOptions {
  /// The length of the transform. The input is cut short, or padded with zeros, to suit it.
  std::optional<std::int64_t> n = {};
  std::int64_t axis = -1;
  Norm norm = Norm::backward;
};

struct AxesOptions {
  /// A length for each axis, as `n` is. One of -1 is the default.
  std::optional<Shape> s = {};
  /// By default all of them; or if there is an `s`, as many of the last ones.
  OptionalAxes axes = std::nullopt;
  Norm norm = Norm::backward;
};

Tensor fft(const Tensor& x, const AxisOptions& options = {});
Tensor ifft(const Tensor& x, const AxisOptions& options = {});
Tensor fftn(const Tensor& x, const AxesOptions& options = {});
Tensor ifftn(const Tensor& x, const AxesOptions& options = {});

/// Of real numbers: the first `n / 2 + 1` terms, since the others are their conjugates.
Tensor rfft(const Tensor& x, const AxisOptions& options = {});
/// `n` real numbers from such terms. By default `n` is even: `2 * (terms - 1)`.
Tensor irfft(const Tensor& x, const AxisOptions& options = {});
/// As those along the last of the axes, and as `fft` and `ifft` along the others.
Tensor rfftn(const Tensor& x, const AxesOptions& options = {});
Tensor irfftn(const Tensor& x, const AxesOptions& options = {});

/// The real transform of a signal whose second half mirrors the conjugates of its first, `x`. Its
/// length is as in `irfft`.
Tensor hfft(const Tensor& x, const AxisOptions& options = {});
Tensor ihfft(const Tensor& x, const AxisOptions& options = {});

/// The frequency of each term of a transform of `n` samples that lie `d` apart.
Tensor fftfreq(std::int64_t n, double d = 1, DType dtype = float32);
/// Likewise for `rfft`.
Tensor rfftfreq(std::int64_t n, double d = 1, DType dtype = float32);

/// Moves the term of frequency 0 to the middle of these axes, or of all.
Tensor fftshift(const Tensor& x, const OptionalAxes& axes = std::nullopt);
Tensor ifftshift(const Tensor& x, const OptionalAxes& axes = std::nullopt);

}  // namespace jiffy::fft
