#include "jiffy/fft/fft.hpp"

#include <vector>

#include "base/fail.hpp"
#include "fft/transform.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/promote.hpp"

namespace jiffy::fft {
namespace {

Divisor divisor_of(Norm norm, bool is_inverse) {
  if (norm == Norm::ortho) return Divisor::root_of_length;
  return (norm == Norm::backward) == is_inverse ? Divisor::length : Divisor::one;
}

/// Cut short, or padded with zeros.
Tensor with_extent(const Tensor& x, std::size_t axis, std::int64_t extent) {
  if (x.shape()[axis] >= extent) return detail::range_along(x, axis, 0, extent);
  Shape gap = x.shape();
  gap[axis] = extent - gap[axis];
  return concat({x, zeros(gap, x.dtype())}, static_cast<std::int64_t>(axis));
}

Tensor along_axis(const char* name, const Tensor& x, const AxisOptions& options, Kind kind,
                  bool is_inverse) {
  const std::size_t axis = normalize_axis(name, options.axis, x.shape().size());
  const std::int64_t extent = x.shape()[axis];
  const std::int64_t length =
      options.n.value_or(kind == Kind::to_reals ? 2 * (extent - 1) : extent);
  if (length < 1 && options.n) fail("{}: the length must be at least 1, not {}", name, length);
  if (length < 1) {
    fail("{}: axis {} of shape {} is too short for a transform; give its length", name, axis,
         x.shape());
  }
  Shape shape = x.shape();
  shape[axis] = length;
  check_shape(name, shape);
  if (kind == Kind::from_reals && is_complex(x.dtype())) {
    fail(Error::Kind::type, "{}: it takes real numbers, not {}; use fft, or take real of them",
         name, x.dtype());
  }
  const DType dtype = complex_dtype(x.dtype());
  const DType given = kind == Kind::from_reals ? real_dtype(dtype) : dtype;
  if (element_count(shape) == 0) {
    if (kind == Kind::from_reals) shape[axis] = length / 2 + 1;
    return zeros(shape, kind == Kind::to_reals ? real_dtype(dtype) : dtype);
  }
  const Tensor fitted =
      with_extent(astype(x, given), axis, kind == Kind::to_reals ? length / 2 + 1 : length);
  return transform_along(fitted, axis, length, kind, divisor_of(options.norm, is_inverse));
}

Axes last_axes(std::int64_t count) {
  Axes axes;
  for (std::int64_t axis = -count; axis < 0; ++axis) axes.push_back(axis);
  return axes;
}

/// `kind` is that of the last of the axes.
Tensor along_axes(const char* name, const Tensor& x, const AxesOptions& options, Kind kind) {
  const auto& [lengths, given, norm] = options;
  const Axes axes =
      given.has_value() ? given.value() : last_axes(lengths ? std::ssize(*lengths) : x.ndim());
  normalize_axes(name, axes, x.shape().size());
  if (lengths && lengths->size() != axes.size())
    fail("{}: lengths {} do not match axes {}; give one for each", name, *lengths, axes);
  if (axes.empty() && (kind == Kind::from_reals || kind == Kind::to_reals))
    fail("{}: a real transform of shape {} needs at least one axis", name, x.shape());
  Tensor result = detail::strong(x);
  if (axes.empty()) return astype(result, complex_dtype(result.dtype()));

  const bool is_inverse = kind == Kind::backward || kind == Kind::to_reals;
  const Kind others = is_inverse ? Kind::backward : Kind::forward;
  for (std::size_t done = 0; done < axes.size(); ++done) {
    // The real axis comes first on the way there, and last on the way back.
    const std::size_t at = is_inverse ? done : axes.size() - 1 - done;
    AxisOptions each{.axis = axes[at], .norm = norm};
    if (lengths && (*lengths)[at] != -1) each.n = (*lengths)[at];
    result = along_axis(name, result, each, at + 1 == axes.size() ? kind : others, is_inverse);
  }
  return result;
}

Tensor frequencies(const char* name, std::int64_t n, double d, DType dtype, bool is_real) {
  if (n < 1) fail("{}: the length must be at least 1, not {}", name, n);
  if (d == 0) fail("{}: the samples cannot lie 0 apart", name);
  if (!is_floating(dtype))
    fail(Error::Kind::type, "{}: the dtype must be real floating-point, not {}", name, dtype);
  const detail::AuxiliaryScope auxiliary(dtype != float64);
  const Tensor places = arange(is_real ? n / 2 + 1 : n, float64);
  const Tensor cycles = is_real ? places : where(2 * places < n, places, places - n);
  return astype(cycles * (1 / (static_cast<double>(n) * d)), dtype);
}

Tensor shifted(const char* name, const Tensor& x, const OptionalAxes& given, std::int64_t sign) {
  const Axes axes = given.has_value() ? given.value() : last_axes(x.ndim());
  normalize_axes(name, axes, x.shape().size());
  Axes shifts;
  for (const std::int64_t axis : axes) shifts.push_back(sign * (x.shape(axis) / 2));
  return roll(x, shifts, axes);
}

}  // namespace

Tensor fft(const Tensor& x, const AxisOptions& options) {
  return along_axis("fft", x, options, Kind::forward, false);
}
Tensor ifft(const Tensor& x, const AxisOptions& options) {
  return along_axis("ifft", x, options, Kind::backward, true);
}
Tensor rfft(const Tensor& x, const AxisOptions& options) {
  return along_axis("rfft", x, options, Kind::from_reals, false);
}
Tensor irfft(const Tensor& x, const AxisOptions& options) {
  return along_axis("irfft", x, options, Kind::to_reals, true);
}
Tensor hfft(const Tensor& x, const AxisOptions& options) {
  return along_axis("hfft", is_complex(x.dtype()) ? conj(x) : x, options, Kind::to_reals, false);
}
Tensor ihfft(const Tensor& x, const AxisOptions& options) {
  return conj(along_axis("ihfft", x, options, Kind::from_reals, true));
}

Tensor fftn(const Tensor& x, const AxesOptions& options) {
  return along_axes("fftn", x, options, Kind::forward);
}
Tensor ifftn(const Tensor& x, const AxesOptions& options) {
  return along_axes("ifftn", x, options, Kind::backward);
}
Tensor rfftn(const Tensor& x, const AxesOptions& options) {
  return along_axes("rfftn", x, options, Kind::from_reals);
}
Tensor irfftn(const Tensor& x, const AxesOptions& options) {
  return along_axes("irfftn", x, options, Kind::to_reals);
}

Tensor fftfreq(std::int64_t n, double d, DType dtype) {
  return frequencies("fftfreq", n, d, dtype, false);
}
Tensor rfftfreq(std::int64_t n, double d, DType dtype) {
  return frequencies("rfftfreq", n, d, dtype, true);
}

Tensor fftshift(const Tensor& x, const OptionalAxes& axes) {
  return shifted("fftshift", x, axes, 1);
}
Tensor ifftshift(const Tensor& x, const OptionalAxes& axes) {
  return shifted("ifftshift", x, axes, -1);
}

}  // namespace jiffy::fft
