#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "onnx/graph.hpp"

// The messages of onnx.proto. Each function reads one level, and leaves graphs and tensors within
// it as their bytes, so none recurses. The views point into the file's contents.

namespace jiffy::onnx {

using Bytes = std::string_view;
using Names = std::vector<std::string_view>;
using Properties = std::map<std::string_view, std::string_view>;
/// By domain, where the standard one is "".
using Opsets = std::map<std::string_view, std::int64_t>;

struct AttributeMessage {
  Attribute value;
  /// Of a tensor or a graph.
  Bytes contents;
  /// In a function, the caller's attribute that it stands for.
  std::string_view reference;
};

struct NodeMessage {
  std::string_view name;
  std::string_view domain;
  std::string_view op_type;
  std::string_view overload;
  Names inputs;
  Names outputs;
  std::vector<AttributeMessage> attributes;
};

struct ValueMessage {
  std::string_view name;
  /// False for a sequence or a map.
  bool is_tensor = true;
  std::int64_t element_type = 0;
  std::optional<std::vector<Dimension>> shape;
  Properties metadata;
};

struct GraphMessage {
  std::vector<Bytes> nodes;
  std::vector<Bytes> initializers;
  bool has_sparse_initializers = false;
  std::vector<Bytes> inputs;
  std::vector<Bytes> outputs;
  std::vector<Bytes> value_info;
  Properties metadata;
};

struct FunctionMessage {
  Bytes whole;
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  Names inputs;
  Names outputs;
  std::vector<AttributeMessage> defaults;
  std::vector<Bytes> nodes;
  Opsets opsets;
};

struct ModelMessage {
  std::string_view producer;
  std::string_view producer_version;
  std::optional<Bytes> graph;
  Opsets opsets;
  std::vector<FunctionMessage> functions;
};

struct TensorMessage {
  std::string_view name;
  std::int64_t element_type = 0;
  Integers extents;
  /// The elements are in one of these three, or else in another file.
  std::optional<Bytes> raw;
  Integers integers;
  /// Floats or doubles, as they lie in `raw`.
  std::string floating;
  bool is_external = false;
  Properties external;
};

ModelMessage parse_model(Bytes bytes);
GraphMessage parse_graph(Bytes bytes);
NodeMessage parse_node(Bytes bytes);
ValueMessage parse_value(Bytes bytes);
TensorMessage parse_tensor(Bytes bytes);

}  // namespace jiffy::onnx
