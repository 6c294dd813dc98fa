#pragma once

#include <optional>

#include "tensor/node.hpp"

// What the distributions share.

namespace jiffy::detail {

void check_floating(const char* operation, DType dtype);

/// Evenly spaced values in [0, 1), from the top bits, in float32 or float64.
Tensor unit_interval(const Tensor& bits, DType dtype);
/// Likewise in (0, 1), in float64.
Tensor open_unit_interval(const Tensor& bits);

/// A distribution's parameter, which must not enlarge the result.
Tensor parameter(const char* operation, const Tensor& x, const Shape& shape, DType dtype);

/// The value of a plain number. A tensor's is not read, as that would run its pending work.
template <class T>
std::optional<T> plain_value(const Tensor& x) {
  const Node& node = node_of(x);
  const bool is_plain = node.weak && node.is_literal() && !is_complex(node.dtype);
  return is_plain ? std::optional(x.item<T>()) : std::nullopt;
}

}  // namespace jiffy::detail
