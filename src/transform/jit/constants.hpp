#pragma once

#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "jiffy/tensor/tensor.hpp"
#include "tensor/draft.hpp"

namespace jiffy::detail {

/// The last parameters of a jitted function's graph, which do not depend on its arguments. They are
/// computed once, and laid out so that no contraction has to transpose one on every call.
class Constants {
 public:
  Constants() = default;
  /// `derivation` computes those of `captured` that are traced, from `variables`.
  Constants(const graph::Graph& graph, std::vector<Tensor> captured, Recording derivation,
            std::span<const Tensor> variables);

  const std::vector<Tensor>& values() const { return values_; }
  /// What they are for other values of the variables. Their strides are the same.
  std::vector<Tensor> values_for(std::span<const Tensor> variables) const;

 private:
  std::vector<Tensor> values_;
  /// For each, the axes that are the last of some contraction's result.
  std::vector<AxisSet> column_axes_;
  Recording derivation_;
  /// The place of each of the derivation's outputs.
  std::vector<std::size_t> derived_;
};

}  // namespace jiffy::detail
