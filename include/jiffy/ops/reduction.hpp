#pragma once

#include <cstdint>

#include "jiffy/tensor/tensor.hpp"

// Each function reduces every axis, or those given. With `keepdims` they stay, with extent 1.

namespace jiffy {

/// Bools and signed integers are summed as int64, unsigned integers as uint64.
Tensor sum(const Tensor& x);
Tensor sum(const Tensor& x, const Axes& axes, bool keepdims = false);
Tensor mean(const Tensor& x);
Tensor mean(const Tensor& x, const Axes& axes, bool keepdims = false);

/// NaN if any element is. Reducing no elements is an error.
Tensor max(const Tensor& x);
Tensor max(const Tensor& x, const Axes& axes, bool keepdims = false);
Tensor min(const Tensor& x);
Tensor min(const Tensor& x, const Axes& axes, bool keepdims = false);

/// The position of the first extreme, or of the first NaN. Without an axis, in row-major order.
Tensor argmax(const Tensor& x);
Tensor argmax(const Tensor& x, std::int64_t axis, bool keepdims = false);
Tensor argmin(const Tensor& x);
Tensor argmin(const Tensor& x, std::int64_t axis, bool keepdims = false);

Tensor all(const Tensor& x);
Tensor all(const Tensor& x, const Axes& axes, bool keepdims = false);
Tensor any(const Tensor& x);
Tensor any(const Tensor& x, const Axes& axes, bool keepdims = false);

}  // namespace jiffy
