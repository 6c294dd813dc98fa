#include "jiffy/everyday/grids.hpp"

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/ops/constants.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/special/special.hpp"
#include "ops/elementwise/common_dtype.hpp"
#include "ops/elementwise/operands.hpp"
#include "ops/indexing/along_axis.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// Points between two ends, along a new first axis. They are found in float64 or complex128.
class Progression {
 public:
  Progression(const char* operation, const Tensor& start, const Tensor& stop, std::int64_t count,
              std::optional<DType> dtype, bool endpoint)
      : operation_(operation),
        dtype_(dtype ? *dtype
                     : detail::common_dtype(operation, std::vector{start, stop, Tensor(0.0)})),
        scope_(real_dtype(dtype_) != float64),
        first_(astype(start, widest_type(start.dtype()))),
        last_(astype(stop, widest_type(stop.dtype()))),
        gaps_(std::max<std::int64_t>(endpoint ? count - 1 : count, 1)),
        has_end_(endpoint) {
    check_shape(operation, {count});
    const std::size_t rank = detail::common_shape(operation, start.shape(), stop.shape()).size();
    steps_ = detail::laid_along(arange(count, float64), 0, rank + 1);
  }

  /// Evenly spaced, from `from` at the first point to `from + distance` at the end.
  Tensor line(const Tensor& from, const Tensor& distance) const {
    return steps_ * (distance / gaps_) + from;
  }
  /// The points, with the ends exactly as they were given.
  Tensor pinned(const Tensor& points) const {
    const Tensor started = where(steps_ == 0, first_, points);
    return has_end_ ? where(steps_ == gaps_, last_, started) : started;
  }
  Tensor evenly() const { return pinned(line(first_, last_ - first_)); }
  Tensor rounded(const Tensor& points) const { return detail::cast(operation_, points, dtype_); }
  DType dtype() const { return dtype_; }
  const Tensor& first() const { return first_; }
  const Tensor& last() const { return last_; }

 private:
  const char* operation_;
  DType dtype_;
  detail::AuxiliaryScope scope_;
  Tensor first_;
  Tensor last_;
  std::int64_t gaps_;
  bool has_end_;
  Tensor steps_;
};

/// The rows and the columns on one side of a diagonal, and on it.
std::vector<Tensor> triangle_indices(const char* operation, std::int64_t rows, std::int64_t columns,
                                     std::int64_t k, bool is_lower) {
  check_shape(operation, {rows, columns});
  const std::int64_t offset = std::clamp(k, -rows, columns) + (is_lower ? 1 : 0);
  const auto cut = [&](std::int64_t row) {
    return std::clamp<std::int64_t>(row + offset, 0, columns);
  };
  const auto length = [&](std::int64_t row) { return is_lower ? cut(row) : columns - cut(row); };
  const std::int64_t used = columns == 0 ? 0 : rows;
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < used; ++row) count += length(row);
  const auto listed = [&](bool gives_rows) {
    return detail::write_bytes({count}, int64, [&](std::span<std::byte> bytes) {
      auto* next = reinterpret_cast<std::int64_t*>(bytes.data());
      for (std::int64_t row = 0; row < used; next += length(row++)) {
        if (gives_rows) {
          std::fill_n(next, length(row), row);
        } else {
          std::iota(next, next + length(row), is_lower ? 0 : cut(row));
        }
      }
    });
  };
  return {listed(true), listed(false)};
}

/// `profile` takes float64 positions from -1 to 1.
template <class Profile>
Tensor tapered(const char* operation, std::int64_t count, DType dtype, Profile profile) {
  if (!is_floating(dtype))
    fail(Error::Kind::type, "{}: a window cannot be of {}", operation, dtype);
  if (count <= 1) return ones({std::max<std::int64_t>(count, 0)}, dtype);
  check_shape(operation, {count});
  const detail::AuxiliaryScope auxiliary(dtype != float64);
  return astype(profile(arange(1 - count, count, 2, float64) / (count - 1)), dtype);
}

}  // namespace

Tensor linspace(const Tensor& start, const Tensor& stop, std::int64_t count,
                std::optional<DType> dtype, bool endpoint) {
  const Progression points("linspace", start, stop, count, dtype, endpoint);
  const Tensor even = points.evenly();
  return points.rounded(is_integer(points.dtype()) ? floor(even) : even);
}

Tensor logspace(const Tensor& start, const Tensor& stop, std::int64_t count,
                std::optional<DType> dtype, bool endpoint, const Tensor& base) {
  const Shape shape = detail::common_shape("logspace", start.shape(), base.shape());
  const Progression points("logspace", detail::broadcast(start, shape), stop, count, dtype,
                           endpoint);
  return points.rounded(pow(astype(base, widest_type(base.dtype())), points.evenly()));
}

Tensor geomspace(const Tensor& start, const Tensor& stop, std::int64_t count,
                 std::optional<DType> dtype, bool endpoint) {
  const Progression points("geomspace", start, stop, count, dtype, endpoint);
  const Tensor unit = sign(points.first());
  const Tensor low = log10(abs(points.first()));
  const Tensor powers = unit * pow(10.0, points.line(low, log10(points.last() / unit) - low));
  return everyday::only_if((start != 0) & (stop != 0), points.rounded(points.pinned(powers)),
                           "geomspace: neither end may be 0");
}

Tensor tri(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, DType dtype) {
  check_shape("tri", {rows, columns.value_or(rows)});
  return tril(ones({rows, columns.value_or(rows)}, dtype), k);
}

std::vector<Tensor> tril_indices(std::int64_t rows, std::int64_t k,
                                 std::optional<std::int64_t> columns) {
  return triangle_indices("tril_indices", rows, columns.value_or(rows), k, true);
}
std::vector<Tensor> triu_indices(std::int64_t rows, std::int64_t k,
                                 std::optional<std::int64_t> columns) {
  return triangle_indices("triu_indices", rows, columns.value_or(rows), k, false);
}

Tensor bartlett(std::int64_t count, DType dtype) {
  return tapered("bartlett", count, dtype, [](const Tensor& t) { return 1 - abs(t); });
}
Tensor blackman(std::int64_t count, DType dtype) {
  return tapered("blackman", count, dtype,
                 [](const Tensor& t) { return 0.42 + 0.5 * cos(pi * t) + 0.08 * cos(2 * pi * t); });
}
Tensor hamming(std::int64_t count, DType dtype) {
  return tapered("hamming", count, dtype,
                 [](const Tensor& t) { return 0.54 + 0.46 * cos(pi * t); });
}
Tensor hanning(std::int64_t count, DType dtype) {
  return tapered("hanning", count, dtype, [](const Tensor& t) { return 0.5 + 0.5 * cos(pi * t); });
}

Tensor kaiser(std::int64_t count, const Tensor& beta, DType dtype) {
  if (beta.ndim() != 0) fail("kaiser: beta must be a scalar, not shape {}", beta.shape());
  return tapered("kaiser", count, dtype, [&](const Tensor& t) {
    const Tensor peak = abs(detail::cast("kaiser", beta, float64));
    const Tensor x = peak * sqrt(1 - square(t));
    return special::i0e(x) / special::i0e(peak) * exp(x - peak);
  });
}

}  // namespace jiffy
