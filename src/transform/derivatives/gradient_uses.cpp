#include "transform/derivatives/gradient_uses.hpp"

#include <algorithm>
#include <unordered_map>

#include "transform/paths.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using graph::Graph;
using graph::NodeId;
using graph::Op;

using Uses = std::vector<Use>;

/// Whether running a node, or going back through it, takes the true value of an input.
bool reads_input(const Graph& graph, NodeId id, std::size_t input) {
  const Op op = graph.op(id);
  const Fn fn = graph.fn(id);
  if ((op == Op::gather || op == Op::scatter) && input == 1) return true;
  if (op == Op::check || op == Op::composite) return true;
  if (op == Op::result || blocks_derivatives(graph.dtype(id), fn)) return false;
  if (op == Op::contract || op == Op::argsort || op == Op::custom) return true;
  if (fn == Fn::select) return input == 0;
  return fn != Fn::copy && fn != Fn::convert && fn != Fn::negate && fn != Fn::add &&
         fn != Fn::subtract && fn != Fn::real && fn != Fn::imag && fn != Fn::complex;
}

Uses uses_in_body(const graph::Primitive& loop, Uses results, Use least);

/// Each node gets the `least` use, or more.
Uses uses_of_nodes(const Graph& graph, const Uses& outputs, Use least) {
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
      const Uses inner = uses_in_body(graph.primitive(id), results[id], Use::recorded);
      for (std::size_t at = 0; at < inputs.size(); ++at)
        raise(uses[inputs[at]], inner[graph.body(id).parameters()[at]]);
      continue;
    }
    for (std::size_t at = 0; at < inputs.size(); ++at)
      raise(uses[inputs[at]], reads_input(graph, id, at) ? Use::read : uses[id]);
  }
  return uses;
}

Uses uses_in_body(const graph::Primitive& loop, Uses results, Use least) {
  const auto scan = graph::Scan::decode(loop.attributes);
  results.resize(loop.body->outputs.size());
  if (scan.guarded && least != Use::none) results[0] = Use::read;
  for (;;) {
    Uses uses = uses_of_nodes(*loop.body, results, least);
    bool has_grown = false;
    for (std::size_t at = 0; at < scan.carries; ++at) {
      Use& carry = uses[loop.body->parameters()[at]];
      has_grown = has_grown || (carry == Use::read && results[at] != Use::read);
      if (carry == Use::read || results[at] == Use::read) carry = results[at] = Use::read;
    }
    if (!has_grown) return uses;
  }
}

}  // namespace

std::vector<Use> gradient_uses(const graph::Primitive& loop, std::span<const std::size_t> seeded,
                               bool runs_whole) {
  const std::size_t count = graph::Scan::decode(loop.attributes).carries;
  Uses results(count);
  for (const std::size_t at : seeded) {
    if (at < count) results[at] = Use::recorded;
  }
  return uses_in_body(loop, results, runs_whole ? Use::recorded : Use::none);
}

}  // namespace jiffy::detail
