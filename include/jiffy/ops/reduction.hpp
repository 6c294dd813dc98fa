#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/ops/optional_axes.hpp"
#include "jiffy/tensor/tensor.hpp"

// Each function reduces the axes given, or every axis for `std::nullopt`. With `keepdims` they
// stay, with extent 1.

namespace jiffy {

/// Bools and signed integers are summed as int64, unsigned integers as uint64.
Tensor sum(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
/// Converts the elements to `dtype` first.
Tensor sum(const Tensor& x, const OptionalAxes& axes, DType dtype, bool keepdims = false);

/// Multiplies in row-major order. Its dtypes are those of `sum`.
Tensor prod(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor prod(const Tensor& x, const OptionalAxes& axes, DType dtype, bool keepdims = false);

/// Here and in `var` and `std`, integers and bools are worked on in float64, and give float32.
Tensor mean(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);

struct VarianceOptions {
  /// The divisor is the count less this, or 0 if that is negative. 1 gives the sample variance.
  double correction = 0;
  bool keepdims = false;
};
Tensor var(const Tensor& x, const OptionalAxes& axes = std::nullopt,
           const VarianceOptions& options = {});
/// Its gradient is 0 where the elements are equal. Call it by its qualified name, `jiffy::std`.
Tensor std(const Tensor& x, const OptionalAxes& axes = std::nullopt,
           const VarianceOptions& options = {});

/// NaN if any element is. Reducing no elements is an error.
Tensor max(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor min(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);

/// The position of the first extreme, or of the first NaN. Without an axis, in row-major order.
Tensor argmax(const Tensor& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
Tensor argmin(const Tensor& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);

Tensor all(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor any(const Tensor& x, const OptionalAxes& axes = std::nullopt, bool keepdims = false);
Tensor count_nonzero(const Tensor& x, const OptionalAxes& axes = std::nullopt,
                     bool keepdims = false);

}  // namespace jiffy
