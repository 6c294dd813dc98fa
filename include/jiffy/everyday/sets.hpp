#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jiffy/everyday/selection.hpp"
#include "jiffy/tensor/fields.hpp"
#include "jiffy/tensor/tensor.hpp"

// The distinct elements of tensors, in ascending order. The two zeros are one element. How many
// there are depends on the data, so inside `jit` they need a `FixedSize`, which by default pads
// with the first.

namespace jiffy {

struct UniqueAll {
  Tensor values;
  /// Where each value first occurs, in row-major order.
  Tensor indices;
  /// For each element of the input, and in its shape, that element's position in `values`.
  Tensor inverse_indices;
  Tensor counts;
  JIFFY_FIELDS(values, indices, inverse_indices, counts);
};

struct UniqueCounts {
  Tensor values;
  Tensor counts;
  JIFFY_FIELDS(values, counts);
};

struct UniqueInverse {
  Tensor values;
  Tensor inverse_indices;
  JIFFY_FIELDS(values, inverse_indices);
};

// The array API's. Each NaN is distinct, and `x` cannot be traced.
Tensor unique_values(const Tensor& x);
UniqueCounts unique_counts(const Tensor& x);
UniqueInverse unique_inverse(const Tensor& x);
UniqueAll unique_all(const Tensor& x);

struct UniqueOptions {
  bool return_index = false;
  bool return_inverse = false;
  bool return_counts = false;
  /// Finds the distinct slices along this axis, in place of elements.
  std::optional<std::int64_t> axis = {};
  /// Otherwise each NaN is distinct, as it always is in a slice.
  bool equal_nan = true;
  /// Counts are padded with 0, and indices with the first.
  FixedSize fixed = {};
};

/// NumPy's: the values, and then those other parts of a `UniqueAll` that are asked for.
std::vector<Tensor> unique(const Tensor& x, const UniqueOptions& options = {});

// What is in either; in both; in `a` alone; and in just one. A NaN is never in both.
Tensor union1d(const Tensor& a, const Tensor& b, const FixedSize& fixed = {});
Tensor intersect1d(const Tensor& a, const Tensor& b, const FixedSize& fixed = {});
Tensor setdiff1d(const Tensor& a, const Tensor& b, const FixedSize& fixed = {});
Tensor setxor1d(const Tensor& a, const Tensor& b, const FixedSize& fixed = {});

/// Whether each element of `x` equals any of `members`. Both may be traced.
Tensor isin(const Tensor& x, const Tensor& members);

}  // namespace jiffy
