// Runs pending nodes: they become one graph, whose program comes from a cache.
//
// Besides the nodes that were asked for, the program keeps those that later work would otherwise
// compute again. Every other intermediate is free to be fused away.

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "compile/cache.hpp"
#include "jiffy/tensor/tree.hpp"
#include "tensor/linearize.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using graph::Op;

/// Whether the node's value is just a way of looking at its input's.
bool is_alias(const Node& node) {
  const graph::Primitive& primitive = node.primitive;
  return primitive.op == Op::view || primitive.op == Op::result ||
         (primitive.op == Op::map &&
          (primitive.fn == Fn::copy || primitive.fn == Fn::stop_gradient));
}

Value alias_value(const Node& node) {
  const Node& source = *node.inputs[0];
  const graph::Attributes& attributes = node.primitive.attributes;
  if (node.primitive.op == Op::result)
    return source.results[static_cast<std::size_t>(attributes[0])];
  if (node.primitive.op == Op::map) return source.value;
  return source.value.viewed(graph::View::decode(attributes, source.shape.size()), node.dtype);
}

/// For each interior node, whether it is to become ready.
std::vector<bool> choose_kept(const Linearizer& linearizer, std::span<const Tensor> wanted) {
  const std::vector<Node*>& nodes = linearizer.nodes();
  std::vector<bool> kept(nodes.size());
  std::vector<std::uint32_t> consumers_here(nodes.size());
  const auto keep = [&](const Node& node) {
    if (linearizer.is_interior(node)) kept[Linearizer::index_of(node)] = true;
  };
  for (const Tensor& tensor : wanted) keep(node_of(tensor));
  for (std::size_t at = nodes.size(); at-- > 0;) {
    Node& node = *nodes[at];
    if (node.consumers.load(std::memory_order_relaxed) > consumers_here[at]) keep(node);
    // A loop's other results, and the history that its gradient needs, come from the same run.
    if (node.primitive.op == Op::scan && node.is_taped()) keep(node);
    for (const Node* input : node.inputs) {
      if (linearizer.is_interior(*input)) ++consumers_here[Linearizer::index_of(*input)];
      // New work on a value that was thrown away once: a loop would go on recomputing it.
      if (input->computed_before && !node.computed_before) keep(*input);
    }
    if (kept[at] && is_alias(node)) keep(*node.inputs[0]);
  }
  return kept;
}

/// One program's worth of work.
struct Job {
  graph::Computation computation;
  std::vector<Tensor> inputs;
  /// In dependency order, each with its number of the graph's outputs.
  std::vector<std::pair<Tensor, std::size_t>> kept;
};

void add_outputs(graph::Graph& graph, graph::NodeId id) {
  if (graph.op(id) != Op::scan) {
    graph.outputs.push_back(id);
    return;
  }
  const graph::Scan scan = graph::Scan::decode(graph.attributes(id));
  const graph::Graph& body = graph.body(id);
  for (std::size_t at = 0; at < body.outputs.size(); ++at) {
    const graph::NodeId output = body.outputs[at];
    graph.outputs.push_back(
        graph.add({.op = Op::result, .attributes = {static_cast<std::int64_t>(at)}}, {&id, 1},
                  scan.result_shape(at, body.shape(output)), body.dtype(output)));
  }
}

Job plan(std::span<const Tensor> wanted) {
  const auto lock = lock_edges();
  Linearizer linearizer(wanted, [](const Node& node) { return !node.is_ready(); });
  const std::vector<bool> kept = choose_kept(linearizer, wanted);
  Recording recording = linearizer.build({}, false);
  Job job{{std::move(recording.graph)}, std::move(recording.captured), {}};
  graph::Graph& graph = job.computation.graph;
  for (std::size_t at = 0; at < kept.size(); ++at) {
    Node& node = *linearizer.nodes()[at];
    node.computed_before = true;
    node.depth.store(0, std::memory_order_relaxed);
    if (!kept[at]) continue;
    const std::size_t before = graph.outputs.size();
    if (!is_alias(node)) add_outputs(graph, linearizer.id_of(node));
    job.kept.emplace_back(handle_to(node), graph.outputs.size() - before);
  }
  return job;
}

std::vector<Value> run(graph::Computation computation, std::span<const Tensor> inputs) {
  const graph::Graph& graph = computation.graph;
  if (graph.outputs.empty()) return {};
  std::vector<std::byte*> arguments;
  arguments.reserve(inputs.size() + graph.outputs.size());
  computation.strides.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    Value& value = node_of(input).value;
    arguments.push_back(value.address());
    computation.strides.push_back(value.strides);
  }
  std::vector<Value> outputs;
  outputs.reserve(graph.outputs.size());
  for (const graph::NodeId id : graph.outputs) {
    arguments.push_back(
        outputs.emplace_back(Value::allocate(graph.shape(id), graph.dtype(id))).data);
  }
  compile::ProgramCache::of_this_thread().get(std::move(computation)).run(arguments);
  return outputs;
}

void publish(const Job& job, std::span<Value> outputs) {
  const auto lock = lock_edges();
  for (const auto& [tensor, count] : job.kept) {
    const std::span<Value> values = outputs.first(count);
    outputs = outputs.subspan(count);
    Node& node = node_of(tensor);
    if (node.is_ready()) continue;  // Another thread got there first.
    if (node.primitive.op == Op::scan) {
      node.results.assign(values.begin(), values.end());
      node.make_ready({});
    } else {
      node.make_ready(is_alias(node) ? alias_value(node) : std::move(values[0]));
    }
  }
}

}  // namespace

void evaluate(std::span<const Tensor> tensors) {
  std::vector<Tensor> wanted;
  for (const Tensor& tensor : tensors) {
    const Node& node = node_of(tensor);
    if (node.is_ready()) continue;
    Trace::check_not_leaked(node);
    if (node.trace != 0) {
      fail(
          "cannot read a traced {}{}: it has no value until the compiled function runs; return "
          "it, or pass what the function must know now as an argument that is not a tensor",
          node.dtype, node.shape);
    }
    wanted.push_back(tensor);
  }
  if (wanted.empty()) return;
  Job job = plan(wanted);
  std::vector<Value> outputs = run(std::move(job.computation), job.inputs);
  publish(job, outputs);
}

}  // namespace jiffy::detail
