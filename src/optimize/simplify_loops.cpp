// Loops and branches: what is known inside them, whether they run, and the shapes of their carries.

#include <algorithm>
#include <memory>

#include "graph/slices.hpp"
#include "optimize/simplifier.hpp"

namespace jiffy::optimize {

/// A carry that is updated in another shape is carried in that one, and so can change in place.
NodeId Simplifier::loop(NodeId id, NodeIds inputs) {
  graph::Primitive primitive = in_.primitive(id);
  primitive.stage = stage_;
  const graph::Scan scan = graph::Scan::decode(primitive.attributes);
  if (scan.guarded && is_constant(inputs[0])) {
    const bool runs = out_.attribute(inputs[0]) != 0;
    const bool is_safe =
        std::ranges::none_of(inputs, [&](NodeId x) { return ranges_.can_fail(x); });
    if (is_safe && runs && scan.length == 1) return dissolve(id, inputs);
    if (is_safe && !runs) {
      dissolved_[id].assign(inputs.begin(), inputs.end());
      return graph::kNoNode;
    }
  }
  std::vector<Range> ranges(inputs.size());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!is_integer(out_.dtype(inputs[at]))) continue;
    const Range given = ranges_.of(inputs[at]);
    if (at >= scan.carries) {
      ranges[at] = given;
    } else if (const auto step = counter_step(*primitive.body, at); step && !scan.guarded) {
      ranges[at] = given.after_steps(*step, scan.length - 1);
    }
  }
  Graph body = simplified(*primitive.body, ranges, routines_, rewrites_);
  bool is_reshaped = false;
  for (std::size_t at = 0; at < scan.carries && !scan.parallel; ++at) {
    NodeId& next = body.outputs[at];
    if (body.op(next) != Op::reshape || base_of(body, body.input(next, 0)) == graph::kNoNode)
      continue;
    next = body.input(next, 0);
    inputs[at] = reshape(inputs[at], body.shape(next));
    is_reshaped = true;
  }
  if (is_reshaped) body = shaped_as_outputs(body, scan.carries, std::move(ranges));
  primitive.body = std::make_shared<const Graph>(std::move(body));
  return out_.add(primitive, inputs, in_.shape(id), in_.dtype(id));
}

/// A loop's body, in which each carry starts in the shape that it ends in.
Graph Simplifier::shaped_as_outputs(const Graph& body, std::size_t carries,
                                    std::vector<Range> known) const {
  Graph shaped = body.successor();
  Ranges ranges(shaped, std::move(known));
  Simplifier simplifier(body, shaped, ranges, routines_, rewrites_);
  std::vector<NodeId> arguments;
  for (const NodeId old : body.parameters()) {
    const std::size_t at = arguments.size();
    const NodeId given =
        shaped.add_parameter(body.shape(at < carries ? body.outputs[at] : old), body.dtype(old));
    arguments.push_back(simplifier.reshape(given, body.shape(old)));
  }
  shaped.outputs = std::move(simplifier).run(arguments);
  return shaped;
}

}  // namespace jiffy::optimize
