#include "onnx/reading/messages.hpp"

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <utility>

// The numbers in each `switch` are those of the fields in onnx.proto.

namespace jiffy::onnx {
namespace {

using Wire = protozero::pbf_wire_type;

/// One field of a message. protozero only asserts that a field has the type that is asked for.
class Field {
 public:
  explicit Field(protozero::pbf_reader& reader) : reader_(&reader) {}

  std::uint32_t number() const { return reader_->tag(); }
  void skip() const { reader_->skip(); }

  Bytes bytes() const {
    const protozero::data_view view = as(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }
  std::int64_t integer() const { return as(Wire::varint).get_int64(); }

  // A list may be packed in one field, or have a field for each item.

  void append_to(Integers& list) const {
    if (!is_packed()) {
      list.push_back(integer());
      return;
    }
    for (const std::int64_t item : reader_->get_packed_int64()) list.push_back(item);
  }

  template <class Word>
  void append_words_to(std::string& list) const {
    if (is_packed()) {
      const Bytes packed = bytes();
      if (packed.size() % sizeof(Word) != 0) throw protozero::invalid_length_exception();
      list += packed;
      return;
    }
    const auto word = static_cast<Word>(sizeof(Word) == 4 ? as(Wire::fixed32).get_fixed32()
                                                          : as(Wire::fixed64).get_fixed64());
    list.append(reinterpret_cast<const char*>(&word), sizeof word);
  }

 private:
  bool is_packed() const { return reader_->has_wire_type(Wire::length_delimited); }

  protozero::pbf_reader& as(Wire type) const {
    if (!reader_->has_wire_type(type)) throw protozero::unknown_pbf_wire_type_exception();
    return *reader_;
  }

  protozero::pbf_reader* reader_;
};

template <class Visit>
void each_field(Bytes message, const Visit& visit) {
  try {
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();)
      visit(Field(reader));
  } catch (const protozero::end_of_buffer_exception&) {
    reject("it is cut short, or is not an ONNX model: a field runs past the end");
  } catch (const protozero::exception&) {
    reject("it is damaged, or is not an ONNX model: a field is malformed");
  }
}

std::string_view domain_of(std::string_view name) { return name == "ai.onnx" ? "" : name; }

void add_property(Bytes entry, Properties& properties) {
  std::string_view key;
  std::string_view value;
  each_field(entry, [&](Field field) {
    switch (field.number()) {
      case 1: key = field.bytes(); break;
      case 2: value = field.bytes(); break;
      default: field.skip();
    }
  });
  properties[key] = value;
}

void add_opset(Bytes entry, Opsets& opsets) {
  std::string_view domain;
  std::int64_t version = 0;
  each_field(entry, [&](Field field) {
    switch (field.number()) {
      case 1: domain = domain_of(field.bytes()); break;
      case 2: version = field.integer(); break;
      default: field.skip();
    }
  });
  opsets[domain] = version;
}

/// Sets the kind from the code of its type. A writer may leave out a single value that is zero.
void set_kind(Attribute& attribute, std::int64_t code) {
  using enum Attribute::Kind;
  constexpr std::array kKinds = {other, reals, integers, texts, tensor,
                                 graph, reals, integers, texts};
  if (code > 0 && code < std::ssize(kKinds))
    attribute.kind = kKinds[static_cast<std::size_t>(code)];
  if (code == 1) attribute.reals.resize(1);
  if (code == 2) attribute.integers.resize(1);
  if (code == 3) attribute.texts.resize(1);
}

AttributeMessage parse_attribute(Bytes bytes) {
  AttributeMessage message;
  Attribute& value = message.value;
  std::int64_t code = 0;
  std::string floats;
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 1: value.name = field.bytes(); break;
      case 2:
      case 7: field.append_words_to<std::uint32_t>(floats); break;
      case 3:
      case 8: field.append_to(value.integers); break;
      case 4:
      case 9: value.texts.emplace_back(field.bytes()); break;
      case 5:
      case 6: message.contents = field.bytes(); break;
      case 20: code = field.integer(); break;
      case 21: message.reference = field.bytes(); break;
      default: field.skip();
    }
  });
  using Floats = protozero::const_fixed_iterator<float>;
  value.reals.assign(Floats(floats.data()), Floats(floats.data() + floats.size()));
  set_kind(value, code);
  return message;
}

FunctionMessage parse_function(Bytes bytes) {
  FunctionMessage function;
  function.whole = bytes;
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 1: function.name = field.bytes(); break;
      case 4: function.inputs.push_back(field.bytes()); break;
      case 5: function.outputs.push_back(field.bytes()); break;
      case 7: function.nodes.push_back(field.bytes()); break;
      case 9: add_opset(field.bytes(), function.opsets); break;
      case 10: function.domain = domain_of(field.bytes()); break;
      case 11: function.defaults.push_back(parse_attribute(field.bytes())); break;
      case 13: function.overload = field.bytes(); break;
      default: field.skip();
    }
  });
  return function;
}

Dimension parse_dimension(Bytes bytes) {
  Dimension dimension;
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 1: dimension.extent = field.integer(); break;
      case 2: dimension.name = field.bytes(); break;
      default: field.skip();
    }
  });
  // Some converters write -1 for any extent.
  if (dimension.extent.value_or(0) < 0) dimension.extent.reset();
  return dimension;
}

std::vector<Dimension> parse_shape(Bytes bytes) {
  std::vector<Dimension> shape;
  each_field(bytes, [&](Field field) {
    field.number() == 1 ? shape.push_back(parse_dimension(field.bytes())) : field.skip();
  });
  return shape;
}

void parse_tensor_type(Bytes bytes, ValueMessage& value) {
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 1: value.element_type = field.integer(); break;
      case 2: value.shape = parse_shape(field.bytes()); break;
      default: field.skip();
    }
  });
}

void parse_type(Bytes bytes, ValueMessage& value) {
  each_field(bytes, [&](Field field) {
    // Field 6 is a comment, and each of the others is a kind of value.
    if (field.number() != 1 && field.number() != 6) value.is_tensor = false;
    field.number() == 1 ? parse_tensor_type(field.bytes(), value) : field.skip();
  });
}

}  // namespace

ModelMessage parse_model(Bytes bytes) {
  ModelMessage model;
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 2: model.producer = field.bytes(); break;
      case 3: model.producer_version = field.bytes(); break;
      case 7:
        if (model.graph) reject("it holds two graphs, as two files that were joined would");
        model.graph = field.bytes();
        break;
      case 8: add_opset(field.bytes(), model.opsets); break;
      case 25: model.functions.push_back(parse_function(field.bytes())); break;
      default: field.skip();
    }
  });
  return model;
}

GraphMessage parse_graph(Bytes bytes) {
  GraphMessage graph;
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 1: graph.nodes.push_back(field.bytes()); break;
      case 5: graph.initializers.push_back(field.bytes()); break;
      case 11: graph.inputs.push_back(field.bytes()); break;
      case 12: graph.outputs.push_back(field.bytes()); break;
      case 13: graph.value_info.push_back(field.bytes()); break;
      case 16: add_property(field.bytes(), graph.metadata); break;
      case 15: graph.has_sparse_initializers = true; [[fallthrough]];
      default: field.skip();
    }
  });
  return graph;
}

NodeMessage parse_node(Bytes bytes) {
  NodeMessage node;
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.op_type = field.bytes(); break;
      case 5: node.attributes.push_back(parse_attribute(field.bytes())); break;
      case 7: node.domain = domain_of(field.bytes()); break;
      case 8: node.overload = field.bytes(); break;
      default: field.skip();
    }
  });
  return node;
}

ValueMessage parse_value(Bytes bytes) {
  ValueMessage value;
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 1: value.name = field.bytes(); break;
      case 2: parse_type(field.bytes(), value); break;
      case 4: add_property(field.bytes(), value.metadata); break;
      default: field.skip();
    }
  });
  return value;
}

TensorMessage parse_tensor(Bytes bytes) {
  static_assert(std::endian::native == std::endian::little);
  TensorMessage tensor;
  each_field(bytes, [&](Field field) {
    switch (field.number()) {
      case 1: field.append_to(tensor.extents); break;
      case 2: tensor.element_type = field.integer(); break;
      case 4: field.append_words_to<std::uint32_t>(tensor.floating); break;
      case 10: field.append_words_to<std::uint64_t>(tensor.floating); break;
      case 5:
      case 7:
      case 11: field.append_to(tensor.integers); break;
      case 8: tensor.name = field.bytes(); break;
      case 9: tensor.raw = field.bytes(); break;
      case 13: add_property(field.bytes(), tensor.external); break;
      case 14: tensor.is_external = field.integer() == 1; break;
      default: field.skip();
    }
  });
  return tensor;
}

}  // namespace jiffy::onnx
