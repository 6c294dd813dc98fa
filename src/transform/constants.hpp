#pragma once

#include <span>

#include "graph/graph.hpp"
#include "jiffy/tensor/tensor.hpp"

namespace jiffy::detail {

/// Replaces the captured tensors that a contraction would have to transpose on every call by copies
/// that it need not. They are ready, and are the graph's last parameters.
void lay_out_constants(const graph::Graph& graph, std::span<Tensor> captured);

}  // namespace jiffy::detail
