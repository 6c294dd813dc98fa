#include "graph/primitive.hpp"

#include <bit>

#include "graph/graph.hpp"

namespace jiffy::graph {

const char* name_of(Op op) {
  switch (op) {
    case Op::parameter: return "parameter";
    case Op::constant: return "constant";
    case Op::iota: return "iota";
    case Op::map: return "map";
    case Op::view: return "view";
    case Op::reshape: return "reshape";
    case Op::update: return "update";
    case Op::gather: return "gather";
    case Op::scatter: return "scatter";
    case Op::check: return "check";
    case Op::argsort: return "argsort";
    case Op::reduce: return "reduce";
    case Op::contract: return "contract";
    case Op::scan: return "scan";
    case Op::custom: return "custom";
    case Op::composite: return "composite";
    case Op::observe: return "observe";
    case Op::result: break;
  }
  return "result";
}

bool Primitive::body_has_effects() const { return body->has_effects(); }
bool Primitive::body_has_rules() const { return body->has_rules(); }

bool Primitive::is_risky() const {
  return op == Op::gather || op == Op::scatter || op == Op::check || op == Op::scan ||
         (op == Op::composite &&
          (body->is_risky() || Composite::decode(attributes).routine != nullptr));
}

std::size_t Primitive::result_count() const {
  return op == Op::custom ? Custom::decode(attributes).values : body->outputs.size();
}

Attributes encode_text(std::string_view text) {
  const std::size_t words = (text.size() + sizeof(std::int64_t) - 1) / sizeof(std::int64_t);
  Attributes attributes = Attributes::filled(1 + words, 0);
  attributes[0] = std::ssize(text);
  text.copy(reinterpret_cast<char*>(attributes.begin() + 1), text.size());
  return attributes;
}

std::string decode_text(Dims attributes) {
  return {reinterpret_cast<const char*>(attributes.data() + 1),
          static_cast<std::size_t>(attributes[0])};
}

Attributes Observation::encode() const {
  Attributes attributes{std::bit_cast<std::int64_t>(observer)};
  attributes.append(encode_text(text));
  return attributes;
}

Observation Observation::decode(Dims attributes) {
  return {std::bit_cast<Observer>(attributes[0]), decode_text(attributes.subspan(1))};
}

Attributes Composite::encode() const {
  Attributes attributes{std::bit_cast<std::int64_t>(definition), std::bit_cast<std::int64_t>(name),
                        std::bit_cast<std::int64_t>(routine), needs_routine ? 1 : 0,
                        static_cast<std::int64_t>(arguments)};
  attributes.append(settings);
  return attributes;
}

Composite Composite::decode(Dims attributes) {
  return {std::bit_cast<const void*>(attributes[0]), std::bit_cast<const char*>(attributes[1]),
          std::bit_cast<Routine>(attributes[2]),     attributes[3] != 0,
          static_cast<std::size_t>(attributes[4]),   Attributes(attributes.subspan(5))};
}

Attributes Check::encode() const {
  Attributes attributes{extent, width, wraps ? 1 : 0, static_cast<std::int64_t>(kind)};
  attributes.append(encode_text(message));
  return attributes;
}

Check Check::decode(Dims attributes) {
  return {attributes[0], attributes[1], attributes[2] != 0, static_cast<Error::Kind>(attributes[3]),
          decode_text(attributes.subspan(4))};
}

Attributes Lookup::encode() const {
  return {static_cast<std::int64_t>(axis), width, wraps ? 1 : 0, is_proved ? 1 : 0};
}

Lookup Lookup::decode(Dims attributes) {
  return {static_cast<std::size_t>(attributes[0]), attributes[1], attributes[2] != 0,
          attributes[3] != 0};
}

Shape Lookup::slices_shape(Dims array, Dims indices) const {
  Shape shape(array.first(axis));
  shape.append(indices);
  if (width > 0) shape.push_back(width);
  shape.append(array.subspan(axis + 1));
  return shape;
}

Contraction::Contraction(Dims labels, Dims a_shape, Dims b_shape)
    : a(View::origin(a_shape.size())), b(View::origin(b_shape.size())) {
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const auto label = static_cast<std::size_t>(labels[at]);
    if (label >= extents.size()) {
      extents.resize(label + 1);
      a.walks.resize(label + 1);
      b.walks.resize(label + 1);
    }
    const bool of_a = at < a_shape.size();
    const std::size_t axis = of_a ? at : at - a_shape.size();
    extents[label] = (of_a ? a_shape : b_shape)[axis];
    if (extents[label] != 1) (of_a ? a : b).walks[label] = {axis, 1};
  }
}

}  // namespace jiffy::graph
