#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

// Finding, choosing and replacing elements.

namespace jiffy {

/// Fixes a length that would depend on the data, so that the data can be traced. The result is cut
/// short, or padded with `fill_value`, which is 0 unless the function says otherwise.
struct FixedSize {
  std::optional<std::int64_t> size = {};
  std::optional<Tensor> fill_value = {};
};

// Where the elements are not zero, in row-major order: a vector for each axis; positions in the
// flattened tensor; or a row for each element.
std::vector<Tensor> nonzero_sized(const Tensor& x, const FixedSize& fixed);
Tensor flatnonzero(const Tensor& x, const FixedSize& fixed = {});
Tensor argwhere(const Tensor& x, const FixedSize& fixed = {});

/// The slices along an axis, or the elements, at which a vector is not zero. It may be too short.
Tensor compress(const Tensor& condition, const Tensor& x, std::optional<std::int64_t> axis = {},
                const FixedSize& fixed = {});

/// Each element comes from the first choice whose condition holds.
Tensor select(const std::vector<Tensor>& conditions, const std::vector<Tensor>& choices,
              const Tensor& otherwise = 0);

/// What becomes of an index that is out of range.
enum class IndexMode : std::uint8_t { raise, wrap, clip };

/// Each element comes from the choice that its index names.
Tensor choose(const Tensor& indices, const std::vector<Tensor>& choices,
              IndexMode mode = IndexMode::raise);
/// `take`, in any of those modes.
Tensor take_bounded(const Tensor& x, const Tensor& indices, std::int64_t axis, IndexMode mode);

// These give a changed copy, and repeat `values` if there are too few.
/// Replaces the elements at these row-major positions.
Tensor put(const Tensor& x, const Tensor& indices, const Tensor& values,
           IndexMode mode = IndexMode::raise);
/// Replaces the elements at which the mask holds, by the values in their order.
Tensor place(const Tensor& x, const Tensor& mask, const Tensor& values);
/// Replaces the elements whose indices are all equal. With `wrap`, a tall matrix's diagonal starts
/// again below.
Tensor fill_diagonal(const Tensor& x, const Tensor& values, bool wrap = false);

// Between an index for each axis of a shape, and row-major positions.
Tensor ravel_multi_index(const std::vector<Tensor>& indices, const Shape& shape,
                         IndexMode mode = IndexMode::raise);
std::vector<Tensor> unravel_index(const Tensor& positions, const Shape& shape);

/// The positions that sort by the last key, with ties sorted by the one before it, and so on.
Tensor lexsort(const std::vector<Tensor>& keys, std::int64_t axis = -1);
/// Sorts the last axis by real parts, and ties by imaginary parts.
Tensor sort_complex(const Tensor& x);

}  // namespace jiffy
