#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

// Exchanging arrays with other libraries, in any order of elements, with or without a copy.

namespace jiffy {

/// Elements somewhere in the host's memory.
struct StridedArray {
  /// The element whose indices are all 0.
  const void* data = nullptr;
  DType dtype = float32;
  Shape shape = {};
  /// For each axis, the elements from one position to the next: positive, negative or zero.
  std::vector<std::int64_t> strides = {};
  /// Keeps the memory alive. Without one, the caller must.
  std::shared_ptr<const void> owner = {};
};

/// A row-major copy. The elements may have any alignment, and a bool any byte.
Tensor from_strided(const StridedArray& array);

/// A tensor over the same memory, which must be aligned for the dtype and stay as it is. Jiffy
/// never writes there. The owner is held as long as the tensor, its views or pending work on it
/// exist. Any thread may be the one to drop it, and its deleter must not call Jiffy.
Tensor borrow_strided(const StridedArray& array);

/// Computes `x`, and tells where its elements lie. They stay there, unchanged, for as long as the
/// owner lives. Nobody may write to them.
StridedArray lend_strided(const Tensor& x);

}  // namespace jiffy
