#pragma once

#include <protozero/pbf_writer.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "jiffy/onnx/onnx.hpp"

// Writes the messages of onnx.proto, for tests to load.

namespace jiffy::test::proto {

/// A message's fields. Joining two of them merges the messages.
using Fields = std::string;
using Ints = std::vector<std::int64_t>;

inline Fields field(std::uint32_t number, const std::string& bytes) {
  Fields out;
  protozero::pbf_writer(out).add_bytes(number, bytes);
  return out;
}

inline Fields number(std::uint32_t number, std::int64_t value) {
  Fields out;
  protozero::pbf_writer(out).add_int64(number, value);
  return out;
}

/// A field for each word.
inline Fields words(std::uint32_t number, const std::string& text) {
  Fields out;
  std::istringstream all(text);
  for (std::string word; all >> word;) out += field(number, word == "-" ? "" : word);
  return out;
}

inline std::int64_t code_of(DType dtype) {
  const std::map<DType, int> codes = {{float32, 1}, {uint8, 2}, {int8, 3},     {int32, 6},
                                      {int64, 7},   {bool_, 9}, {float16, 10}, {float64, 11}};
  return codes.at(dtype);
}

/// A tensor without its elements.
inline Fields heading(const std::string& name, DType dtype, const Ints& shape) {
  Fields out = field(8, name) + number(2, code_of(dtype));
  for (const std::int64_t extent : shape) out += number(1, extent);
  return out;
}

inline Fields tensor(const std::string& name, const Tensor& x) {
  const std::vector<std::byte> bytes = x.to_bytes();
  return heading(name, x.dtype(), {x.shape().begin(), x.shape().end()}) +
         field(9, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// For a node.
struct Attribute {
  Attribute(const std::string& name, int value) : Attribute(name, 2, number(3, value)) {}
  Attribute(const std::string& name, const char* text) : Attribute(name, 3, field(4, text)) {}
  Attribute(const std::string& name, double value) : Attribute(name, 1, {}) {
    protozero::pbf_writer(fields).add_float(2, static_cast<float>(value));
  }
  Attribute(const std::string& name, const Ints& values) : Attribute(name, 7, {}) {
    for (const std::int64_t value : values) fields += number(8, value);
  }
  Attribute(const std::string& name, int type, const Fields& value)
      : fields(field(1, name) + number(20, type) + value) {}

  Fields fields;
};

inline Attribute body(const std::string& name, const Fields& graph) {
  return {name, 5, field(6, graph)};
}

/// The name may start with a domain and a colon. An input of "-" is left out.
inline Fields bare_node(const std::string& op, const std::string& inputs,
                        const std::string& outputs, const std::vector<Attribute>& attributes = {}) {
  const std::size_t colon = op.find(':');
  Fields out = words(1, inputs) + words(2, outputs) + field(4, op.substr(colon + 1));
  if (colon != std::string::npos) out += field(7, op.substr(0, colon));
  for (const Attribute& attribute : attributes) out += field(5, attribute.fields);
  return out;
}

// The parts of a graph.

inline Fields node(const std::string& op, const std::string& inputs, const std::string& outputs,
                   const std::vector<Attribute>& attributes = {}) {
  return field(1, bare_node(op, inputs, outputs, attributes));
}

inline Fields initializer(const std::string& name, const Tensor& x) {
  return field(5, tensor(name, x));
}

/// Of any shape.
inline Fields input(const std::string& name, DType dtype = float32) {
  return field(11, field(1, name) + field(2, field(1, number(1, code_of(dtype)))));
}

/// An extent of -1 is "batch".
inline Fields input(const std::string& name, const Ints& shape) {
  Fields axes;
  for (const std::int64_t extent : shape)
    axes += field(1, extent < 0 ? field(2, "batch") : number(1, extent));
  return field(11, field(1, name) + field(2, field(1, number(1, 1) + field(2, axes))));
}

inline Fields outputs(const std::string& names) {
  Fields out;
  std::istringstream all(names);
  for (std::string name; all >> name;) out += field(12, field(1, name));
  return out;
}

/// A whole file.
inline Fields model(const Fields& graph, int opset = 21) {
  return number(1, 10) + field(7, graph) + field(8, number(2, opset));
}

inline onnx::Model loaded(const Fields& file, const onnx::LoadOptions& options = {}) {
  return onnx::load(std::as_bytes(std::span(file)), options);
}

}  // namespace jiffy::test::proto
