#pragma once

#include <iosfwd>

#include "jiffy/base/options.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

struct PrintTreeOptions {
  /// How many levels of operands to show.
  int depth = 8;
  /// Shows the gradient of the expression's sum with respect to each node, unless it holds a
  /// `while_loop`, which has none.
  bool gradients = true;
  /// Its `check_nan` is ignored, so that a tree can show where a NaN starts.
  Options compile = {};
};

/// Writes the operations that make `x`, with each one's label, value and gradient, and whether it
/// is stored or inlined, by which instruction. That is in the program that `jit` would make of `x`
/// and of its leaves' gradients. The leaves are tensors that have their values, so print a tree
/// before reading `x`. Printing leaves it as it was.
void print_tree(std::ostream& out, const Tensor& x, const PrintTreeOptions& options = {});
/// To `std::cout`.
void print_tree(const Tensor& x, const PrintTreeOptions& options = {});

}  // namespace jiffy
