#pragma once

#include "onnx/graph.hpp"

namespace jiffy::onnx {

/// What all the graphs of one call share.
struct Surroundings {
  const Values* constants;
  Values tree;
  /// Null if the caller gave none.
  Rng* rng;
};

/// The values of one run of a graph. A body has a frame of its own, because a trace may not assign
/// to handles from outside it.
class Frame {
 public:
  Frame(const Surroundings& surroundings, const Frame* outer, const Graph& graph)
      : surroundings_(&surroundings), outer_(outer), graph_(&graph) {}

  /// Records the graph's operations, and returns its outputs.
  Values run(Values inputs) &&;

  const Value& operator[](Operand operand) const;
  const Surroundings& surroundings() const { return *surroundings_; }

 private:
  void run_node(const Node& node);

  const Surroundings* surroundings_;
  const Frame* outer_;
  const Graph* graph_;
  Values values_;
};

/// Each throws for a sequence, and for an optional value that is absent.
const Tensor& tensor_in(const Value& value);
Tensors tensors_in(std::span<const Value> values);

}  // namespace jiffy::onnx
