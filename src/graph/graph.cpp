#include "graph/graph.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"

namespace jiffy::graph {

Graph::Graph(std::size_t expected_size, bool shares_arithmetic)
    : table_(64, kNoNode), shares_arithmetic_(shares_arithmetic) {
  nodes_.reserve(expected_size);
  words_.reserve(4 * expected_size);
  edges_.reserve(2 * expected_size);
}

NodeId Graph::add(const Primitive& primitive, std::span<const NodeId> inputs, Dims shape,
                  DType dtype) {
  std::uint64_t hash = mix(mix(mix(0, primitive.op), primitive.fn), dtype);
  hash = mix_all(mix_all(mix_all(hash, inputs), shape), primitive.attributes);
  if (primitive.body) hash = mix(hash, primitive.body->hash());
  const bool is_arithmetic =
      primitive.op == Op::map || primitive.op == Op::reduce || primitive.op == Op::contract;
  const bool may_share =
      is_arithmetic ? shares_arithmetic_ : !primitive.has_effects() && !primitive.has_rules();
  if (!may_share) hash = mix(hash, size());
  const Node node{.op = primitive.op,
                  .fn = primitive.fn,
                  .dtype = dtype,
                  .rank = static_cast<std::uint8_t>(shape.size()),
                  .stage = primitive.stage,
                  .is_auxiliary = primitive.is_auxiliary,
                  .attribute_count = static_cast<std::uint32_t>(primitive.attributes.size()),
                  .input_count = static_cast<std::uint32_t>(inputs.size()),
                  .first_word = static_cast<std::uint32_t>(words_.size()),
                  .first_input = static_cast<std::uint32_t>(edges_.size()),
                  .body = static_cast<std::uint32_t>(bodies_.size()),
                  .hash = static_cast<std::uint32_t>(hash)};

  const auto is_same = [&](NodeId id) {
    const Node& other = nodes_[id];
    return other.hash == node.hash && may_share && other.op == node.op && other.fn == node.fn &&
           other.dtype == dtype && other.is_auxiliary == node.is_auxiliary &&
           std::ranges::equal(this->inputs(id), inputs) &&
           std::ranges::equal(this->shape(id), shape) &&
           std::ranges::equal(attributes(id), primitive.attributes) &&
           (!primitive.body || body(id) == *primitive.body);
  };
  const auto shared = [&](NodeId id) {
    if (is_arithmetic) ++shared_count_;
    return id;
  };
  // Most nodes are looked for beside their newest input, which is in the cache. A large table is
  // not.
  NodeId* place = nullptr;
  if (!inputs.empty()) {
    for (NodeId& user : nodes_[std::ranges::max(inputs)].users) {
      if (user == kNoNode) {
        place = &user;
        break;
      }
      if (is_same(user)) return shared(user);
    }
  }
  if (place == nullptr) {
    const std::size_t mask = table_.size() - 1;
    std::size_t slot = node.hash & mask;
    for (; table_[slot] != kNoNode; slot = (slot + 1) & mask) {
      if (is_same(table_[slot])) return shared(table_[slot]);
    }
    place = &table_[slot];
    ++table_count_;
  }

  const NodeId id = *place = size();
  nodes_.push_back(node);
  words_.append(shape);
  words_.append(primitive.attributes);
  edges_.append(inputs);
  if (primitive.body) {
    bodies_.push_back(primitive.body);
    has_rules_ = has_rules_ || primitive.has_rules();
  }
  if (primitive.has_effects()) effects_.push_back(id);
  hash_ = mix(mix(hash_, hash), primitive.stage);
  if (2 * table_count_ > table_.size()) grow_table();
  return id;
}

NodeId Graph::add_parameter(Dims shape, DType dtype) {
  const auto position = static_cast<std::int64_t>(parameters_.size());
  return parameters_.emplace_back(
      add({.op = Op::parameter, .attributes = {position}}, {}, shape, dtype));
}

NodeId Graph::add_constant(Bits value, Dims shape, DType dtype) {
  return add({.op = Op::constant, .attributes = {static_cast<std::int64_t>(value)}}, {}, shape,
             dtype);
}

std::vector<NodeId> Graph::add_results(NodeId id) {
  std::vector<NodeId> results(primitive(id).result_count());
  for (std::size_t at = 0; at < results.size(); ++at) {
    const auto [shape, dtype] = result_type(id, at);
    results[at] = add({.op = Op::result, .attributes = {static_cast<std::int64_t>(at)}}, {&id, 1},
                      shape, dtype);
  }
  return results;
}

bool Graph::is_same_kind(NodeId a, NodeId b) const {
  return op(a) == op(b) && fn(a) == fn(b) && dtype(a) == dtype(b) &&
         is_auxiliary(a) == is_auxiliary(b) && inputs(a).size() == inputs(b).size() &&
         std::ranges::equal(shape(a), shape(b)) && (!has_body(op(a)) || body(a) == body(b));
}

std::pair<Shape, DType> Graph::result_type(NodeId id, std::size_t position) const {
  if (op(id) == Op::custom) return {Shape(shape(input(id, position))), dtype(input(id, position))};
  const NodeId output = body(id).outputs[position];
  if (op(id) == Op::composite) return {Shape(body(id).shape(output)), body(id).dtype(output)};
  return {Scan::decode(attributes(id)).result_shape(position, body(id).shape(output)),
          body(id).dtype(output)};
}

Check Graph::check(NodeId id) const {
  if (op(id) == Op::check) return Check::decode(attributes(id));
  const Lookup own = lookup(id);
  return {shape(input(id, 0))[own.axis], own.width, own.wraps};
}

bool Graph::is_risky() const {
  for (NodeId id = 0; id < size(); ++id) {
    if (op(id) != Op::map && op(id) != Op::view && primitive(id).is_risky()) return true;
  }
  return false;
}

Primitive Graph::primitive(NodeId id) const {
  return {op(id),
          fn(id),
          stage(id),
          is_auxiliary(id),
          Attributes(attributes(id)),
          has_body(op(id)) ? bodies_[nodes_[id].body] : nullptr};
}

void Graph::inherit_labels(const Graph& source, std::span<const NodeId> renamed) {
  for (const auto& [node, text] : source.labels) {
    if (renamed[node] != kNoNode) labels.push_back({renamed[node], text});
  }
}

std::size_t Graph::total_size() const {
  std::size_t count = size();
  for (const auto& inner : bodies_) count += inner->total_size();
  return count;
}

std::size_t Graph::shared_count() const {
  std::size_t count = shared_count_;
  for (const auto& inner : bodies_) count += inner->shared_count();
  return count;
}

std::uint64_t Graph::hash() const { return mix_all(hash_, outputs); }

bool Graph::operator==(const Graph& other) const {
  return nodes_ == other.nodes_ && words_ == other.words_ && edges_ == other.edges_ &&
         outputs == other.outputs &&
         std::ranges::equal(bodies_, other.bodies_,
                            [](const auto& a, const auto& b) { return a == b || *a == *b; });
}

void Graph::grow_table() {
  const std::vector<NodeId> old = std::exchange(table_, std::vector(4 * table_.size(), kNoNode));
  const std::size_t mask = table_.size() - 1;
  for (const NodeId id : old) {
    if (id == kNoNode) continue;
    std::size_t slot = nodes_[id].hash & mask;
    while (table_[slot] != kNoNode) slot = (slot + 1) & mask;
    table_[slot] = id;
  }
}

}  // namespace jiffy::graph
