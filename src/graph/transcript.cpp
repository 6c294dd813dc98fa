#include "graph/transcript.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"

namespace jiffy::graph {

Computation Transcript::computation(bool shares_arithmetic) const {
  Computation computation{Graph(size_, shares_arithmetic)};
  Graph& graph = computation.graph;
  std::vector<NodeId> ids;
  ids.reserve(size_);
  Dims rest = words_;
  const auto take = [&](std::size_t count) {
    return std::exchange(rest, rest.subspan(count)).first(count);
  };
  const auto halves = [](std::int64_t word) {
    return std::pair(static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(word >> 32));
  };
  for (auto body = bodies_.begin(); !rest.empty();) {
    const auto [kind, rank] = halves(take(1)[0]);
    const auto [attribute_count, input_count] = halves(take(1)[0]);
    const auto node = std::bit_cast<Kind>(kind);
    const Dims shape = take(rank & ~kAuxiliary);
    const Dims attributes = take(attribute_count);
    if (node.op == Op::parameter) {
      ids.push_back(graph.add_parameter(shape, node.dtype));
      computation.strides.emplace_back(attributes);
      continue;
    }
    NodeIds inputs;
    for (const std::int64_t input : take(input_count))
      inputs.push_back(ids[static_cast<std::size_t>(input)]);
    const Primitive primitive{node.op,
                              node.fn,
                              node.stage,
                              (rank & kAuxiliary) != 0,
                              Attributes(attributes),
                              has_body(node.op) ? *body++ : nullptr};
    ids.push_back(graph.add(primitive, inputs, shape, node.dtype));
  }
  for (const NodeId output : outputs_) {
    const NodeId id = ids[output];
    for (const NodeId each : has_body(graph.op(id)) ? graph.add_results(id) : std::vector{id})
      graph.outputs.push_back(each);
  }
  for (const NodeId parameter : state_)
    computation.state.push_back(graph.attribute(ids[parameter]));
  return computation;
}

std::uint64_t Transcript::hash() const {
  std::uint64_t hash = mix_all(mix_all(mix_all(0, words_), outputs_), state_);
  for (const auto& body : bodies_) hash = mix(hash, body->hash());
  return hash;
}

bool Transcript::operator==(const Transcript& other) const {
  return words_.size() == other.words_.size() &&
         std::equal(words_.begin(), words_.end(), other.words_.begin()) &&
         outputs_ == other.outputs_ && state_ == other.state_ &&
         std::ranges::equal(bodies_, other.bodies_,
                            [](const auto& a, const auto& b) { return a == b || *a == *b; });
}

}  // namespace jiffy::graph
