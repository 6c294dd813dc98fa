#pragma once

#include "onnx/graph.hpp"

namespace jiffy::onnx {

/// Turns `Log` of `ReduceSum` of `Exp` back into the `ReduceLogSumExp` that an exporter wrote out,
/// which neither overflows nor loses small terms. Nodes that this leaves unused stay in the graph.
void restore_log_sum_exp(Graph& graph);

}  // namespace jiffy::onnx
