#pragma once

#include <span>
#include <vector>

#include "jiffy/optim/number.hpp"
#include "jiffy/optim/parameters.hpp"

// Each function looks at a tree's trainable tensors alone, which keep their dtypes.

namespace jiffy {

namespace detail {

Tensor global_norm_of(std::span<const Tensor> gradients);
std::vector<Tensor> clipped_by_norm(std::vector<Tensor> gradients, const optim::Number& max_norm);
std::vector<Tensor> clipped_by_value(std::vector<Tensor> gradients, const optim::Number& limit);

}  // namespace detail

namespace optim {

/// The 2-norm of all the elements together: float64 if any is, and otherwise float32.
template <class Tree>
Tensor global_norm(const Tree& gradients) {
  return detail::global_norm_of(detail::trainable_leaves(gradients));
}

/// The gradients, all scaled down by one factor if their `global_norm` is above `max_norm`. If any
/// is NaN, all become NaN.
template <class Tree>
[[nodiscard]] Tree clip_by_global_norm(Tree gradients, const Number& max_norm) {
  detail::set_trainable_leaves(
      gradients, detail::clipped_by_norm(detail::trainable_leaves(gradients), max_norm));
  return gradients;
}

/// The gradients, with each element kept within `limit` of zero.
template <class Tree>
[[nodiscard]] Tree clip_by_value(Tree gradients, const Number& limit) {
  detail::set_trainable_leaves(
      gradients, detail::clipped_by_value(detail::trainable_leaves(gradients), limit));
  return gradients;
}

}  // namespace optim
}  // namespace jiffy
