#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jiffy/ops/optional_axes.hpp"
#include "jiffy/ops/windows.hpp"
#include "jiffy/tensor/tensor.hpp"

// Stacking, splitting, and adding or removing elements. Where an axis is optional, leaving it out
// flattens the tensors first.

namespace jiffy {

/// A scalar becomes [1].
Tensor atleast_1d(const Tensor& x);
/// [n] becomes [1, n].
Tensor atleast_2d(const Tensor& x);
/// [n] becomes [1, n, 1], and [m, n] becomes [m, n, 1].
Tensor atleast_3d(const Tensor& x);

/// Joins vectors end to end, and other tensors along axis 1.
Tensor hstack(const std::vector<Tensor>& tensors);
/// Joins along axis 0, with a vector as a row.
Tensor vstack(const std::vector<Tensor>& tensors);
/// Joins along axis 2, after `atleast_3d`.
Tensor dstack(const std::vector<Tensor>& tensors);
/// Joins along axis 1, with a vector as a column.
Tensor column_stack(const std::vector<Tensor>& tensors);

/// This many parts. If they cannot be equal, the first ones are longer by one.
std::vector<Tensor> array_split(const Tensor& x, std::int64_t sections, std::int64_t axis = 0);

/// `x`, with `values` before these positions. At a single position, there may be several values.
Tensor insert(const Tensor& x, const Tensor& positions, const Tensor& values,
              std::optional<std::int64_t> axis = {});
/// NumPy's `delete`: `x` without the slices at these positions, or where a mask holds. Only a
/// single position may be traced, since others could repeat.
Tensor erase(const Tensor& x, const Tensor& positions, std::optional<std::int64_t> axis = {});

/// `repeat` by counts that may be traced. The result is cut short, or padded with the last slice,
/// to this length.
Tensor repeat_sized(const Tensor& x, const Tensor& repeats, std::optional<std::int64_t> axis,
                    std::int64_t length);

enum class Ends : std::uint8_t { both, front, back };

/// `x` without the slices of zeros at the ends of these axes. It cannot be traced.
Tensor trim_zeros(const Tensor& x, Ends ends = Ends::both, const OptionalAxes& axes = std::nullopt);

/// The elements in row-major order, cut short or repeated to fill a shape.
Tensor resize(const Tensor& x, const Shape& shape);
/// Turns `x` by so many right angles, from the first of two axes towards the second.
Tensor rot90(const Tensor& x, std::int64_t turns = 1, const Axes& axes = {0, 1});

/// NumPy's other borders. `symmetric` gives `b a a b c c b`; `linear_ramp` runs from an end value
/// to the edge; and the others repeat a statistic of the axis.
enum class Border : std::uint8_t { symmetric, linear_ramp, maximum, minimum, mean, median };

Tensor pad(const Tensor& x, const PadWidth& pad_width, Border border, const Tensor& end_value = 0);

}  // namespace jiffy
