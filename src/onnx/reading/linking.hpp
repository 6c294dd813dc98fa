#pragma once

#include <string>
#include <vector>

#include "onnx/reading/messages.hpp"

namespace jiffy::onnx {

/// An initializer, or an attribute's tensor, whose elements are yet to be read.
struct Stored {
  std::string name;
  TensorMessage message;
  bool is_initializer = false;
};

struct Linked {
  /// Each operand that is not computed is a constant, and its index is a place in `stored`.
  Graph graph;
  std::vector<Stored> stored;
  std::vector<ValueMessage> inputs;
  std::vector<ValueMessage> outputs;
};

/// Expands functions, resolves names, drops `Identity`, and checks each node against its operator.
/// The error for what Jiffy lacks names all of it.
Linked link(const ModelMessage& model, const GraphMessage& graph);

}  // namespace jiffy::onnx
