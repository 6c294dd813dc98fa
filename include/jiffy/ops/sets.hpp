#pragma once

#include "jiffy/tensor/tensor.hpp"
#include "jiffy/tensor/tree.hpp"

// The distinct elements of a tensor, in ascending order. The two zeros are one element, and each
// NaN is distinct. The results' shapes depend on the data, so these work only outside `jit`.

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

Tensor unique_values(const Tensor& x);
UniqueCounts unique_counts(const Tensor& x);
UniqueInverse unique_inverse(const Tensor& x);
UniqueAll unique_all(const Tensor& x);

}  // namespace jiffy
