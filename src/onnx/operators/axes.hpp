#pragma once

#include <cstdint>
#include <vector>

#include "jiffy/ops/windows.hpp"
#include "onnx/graph.hpp"

// Working along axes whose numbers are known only from the file.

namespace jiffy::onnx {

/// An axis that may count from the end, checked and counted from the front.
std::int64_t from_front(std::int64_t axis, std::int64_t rank);
/// Likewise, and none may be there twice.
Integers from_front(Integers axes, std::int64_t rank);
/// Those from `first` up to `end`.
Integers axes_between(std::int64_t first, std::int64_t end);

/// The extents of those axes.
Integers extents_of(const Tensor& x, std::int64_t first, std::int64_t end);
/// The extents after a batch axis and a channel axis, of which there must be at least one.
Integers image_extents(const Tensor& x);
Integers joined(Integers first, const Integers& second);
/// Throws if it overflows.
std::int64_t product_of(const Integers& extents);

/// `x(slice(), slice(), ..., index)`.
Tensor index_along(const Tensor& x, std::int64_t axis, const Index& index);
/// The elements of `x` along one axis of so many, so that they broadcast along the others.
Tensor laid_along(const Tensor& x, std::int64_t axis, std::int64_t rank);
/// `x` with other extents in the place of the axes from `first` up to `end`.
Tensor reshape_axes(const Tensor& x, std::int64_t first, std::int64_t end, const Integers& extents);

/// Parts of these lengths, which must add up to the axis's extent.
Tensors split_by_lengths(const Tensor& x, const Integers& lengths, std::int64_t axis);

/// So many more elements before and after each of the last axes. A negative width cuts some off.
using Borders = std::vector<PadWidth::Pair>;
Tensor with_borders(const Tensor& x, const Borders& borders, const PadOptions& options = {});

/// The values that every other is no less than, and no greater than.
Tensor lowest_of(DType dtype);
Tensor highest_of(DType dtype);

}  // namespace jiffy::onnx
