#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/tensor/tensor.hpp"
#include "jiffy/tensor/tree.hpp"

// In the order that these use, NaN is greater than every number and the two zeros are equal.
// Sorting is stable in both directions: equal elements stay in the order that they had.

namespace jiffy {

struct SortOptions {
  std::int64_t axis = -1;
  bool descending = false;
};

Tensor sort(const Tensor& x, const SortOptions& options = {});
/// The int64 positions that `sort` takes its elements from.
Tensor argsort(const Tensor& x, const SortOptions& options = {});

struct TopKOptions {
  std::int64_t axis = -1;
  /// Or else the smallest.
  bool largest = true;
};

struct TopK {
  Tensor values;
  Tensor indices;
  JIFFY_FIELDS(values, indices);
};

/// The `k` largest elements along an axis, the largest first, and their positions.
TopK top_k(const Tensor& x, std::int64_t k, const TopKOptions& options = {});

/// Whether a value goes before or after the elements that equal it.
enum class Side : std::uint8_t { left, right };

struct SearchOptions {
  Side side = Side::left;
  /// The positions that sort the vector, if it is not sorted already.
  std::optional<Tensor> sorter = {};
};

/// For each of `values`, the int64 position at which to insert it in an ascending vector.
Tensor searchsorted(const Tensor& sorted, const Tensor& values, const SearchOptions& options = {});

}  // namespace jiffy
