#include "transform/read_carries.hpp"

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "transform/paths.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using graph::Graph;
using graph::NodeId;
using graph::Op;

/// What a gradient does with a node: nothing; records it, to go back through; or reads its value.
enum class Use : std::uint8_t { none, recorded, read };
using Uses = std::vector<Use>;

/// Whether running a node, or going back through it, takes the true value of an input.
bool reads_input(const Graph& graph, NodeId id, std::size_t input) {
  const Op op = graph.op(id);
  const Fn fn = graph.fn(id);
  if ((op == Op::gather || op == Op::scatter) && input == 1) return true;
  if (op == Op::result || blocks_derivatives(graph.dtype(id), fn)) return false;
  if (op == Op::contract || op == Op::argsort || op == Op::custom) return true;
  if (fn == Fn::select) return input == 0;
  return fn != Fn::copy && fn != Fn::convert && fn != Fn::negate && fn != Fn::add &&
         fn != Fn::subtract;
}

Uses uses_of_inputs(const graph::Primitive& loop, Uses results, Use least);

/// Each node gets the `least` use, or more.
Uses uses_of_parameters(const Graph& graph, const Uses& outputs, Use least) {
  Uses uses(graph.size(), least);
  const auto raise = [](Use& use, Use to) { use = std::max(use, to); };
  for (std::size_t at = 0; at < outputs.size(); ++at) raise(uses[graph.outputs[at]], outputs[at]);
  std::unordered_map<NodeId, Uses> results;
  for (NodeId id = graph.size(); id-- > 0;) {
    if (uses[id] == Use::none) continue;
    const std::span<const NodeId> inputs = graph.inputs(id);
    if (graph.op(id) == Op::result) {
      Uses& known = results[inputs[0]];
      known.resize(std::max<std::size_t>(known.size(), graph.attribute(id) + 1));
      known[graph.attribute(id)] = uses[id];
    }
    if (graph.op(id) == Op::scan) {
      // A body is recorded whole.
      const Uses inner = uses_of_inputs(graph.primitive(id), results[id], Use::recorded);
      for (std::size_t at = 0; at < inputs.size(); ++at) raise(uses[inputs[at]], inner[at]);
      continue;
    }
    for (std::size_t at = 0; at < inputs.size(); ++at)
      raise(uses[inputs[at]], reads_input(graph, id, at) ? Use::read : uses[id]);
  }
  Uses parameters;
  for (const NodeId id : graph.parameters()) parameters.push_back(uses[id]);
  return parameters;
}

Uses uses_of_inputs(const graph::Primitive& loop, Uses results, Use least) {
  const auto scan = graph::Scan::decode(loop.attributes);
  results.resize(loop.body->outputs.size());
  if (scan.guarded && least != Use::none) results[0] = Use::read;
  for (;;) {
    Uses inputs = uses_of_parameters(*loop.body, results, least);
    bool has_grown = false;
    for (std::size_t at = 0; at < scan.carries; ++at) {
      has_grown = has_grown || (inputs[at] == Use::read && results[at] != Use::read);
      if (inputs[at] == Use::read || results[at] == Use::read) inputs[at] = results[at] = Use::read;
    }
    if (!has_grown) return inputs;
  }
}

}  // namespace

std::vector<std::size_t> read_carries(const graph::Primitive& loop,
                                      std::span<const std::size_t> seeded, bool runs_whole) {
  const std::size_t count = graph::Scan::decode(loop.attributes).carries;
  Uses results(count);
  for (const std::size_t at : seeded) {
    if (at < count) results[at] = Use::recorded;
  }
  const Uses inputs = uses_of_inputs(loop, results, runs_whole ? Use::recorded : Use::none);
  std::vector<std::size_t> carries;
  for (std::size_t at = 0; at < count; ++at) {
    if (inputs[at] == Use::read) carries.push_back(at);
  }
  return carries;
}

}  // namespace jiffy::detail
