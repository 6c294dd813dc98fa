#pragma once

#include <cstdint>
#include <optional>

#include "base/dims.hpp"
#include "graph/fn.hpp"
#include "jiffy/ops/optional_axes.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::detail {

/// The axes of a shape that a reduction runs over, checked.
class ReducedAxes {
 public:
  ReducedAxes(const char* operation, const Shape& shape, const OptionalAxes& axes);

  AxisSet set() const { return set_; }
  /// How many elements go into each result.
  std::int64_t count() const { return element_count(without_axes(shape_, ~set_)); }

  /// These take a tensor of the shape, and keep its dtype.
  Tensor sum(const Tensor& x) const;
  /// By `maximum` or `minimum`. Throws if there is nothing to choose from.
  Tensor extreme(graph::Fn combine, const Tensor& x) const;
  void check_has_extreme(DType dtype) const;

  /// Gives a result the axes back, with extent 1, if asked to.
  Tensor kept(const Tensor& reduced, bool keepdims = true) const;

 private:
  const char* operation_;
  Shape shape_;
  AxisSet set_;
};

/// The dtype of a sum or a product: the one asked for, or a float's own, or else 64 bits.
DType total_dtype(const char* operation, const Tensor& x, std::optional<DType> asked);

/// The dtype of a mean or a norm: a float's own, or else float32.
DType statistic_dtype(const Tensor& x);

}  // namespace jiffy::detail
