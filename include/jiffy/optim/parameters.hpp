#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "jiffy/tensor/tree.hpp"

// The optimisers are not templates: each sees a model as a flat list.

namespace jiffy::detail {

template <class Model>
std::vector<Tensor> trainable_leaves(const Model& model) {
  std::vector<Tensor> leaves;
  tree::for_each_trainable(model, [&](const Tensor& leaf) { leaves.push_back(leaf); });
  return leaves;
}

template <class Model>
void set_trainable_leaves(Model& model, std::span<const Tensor> values) {
  std::size_t next = 0;
  tree::for_each_trainable(model, [&](Tensor& leaf) { leaf = values[next++]; });
}

}  // namespace jiffy::detail
