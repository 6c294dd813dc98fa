#include "graph/print.hpp"

#include <vector>

#include "base/fail.hpp"
#include "base/half.hpp"

namespace jiffy::graph {
namespace {

/// Reads the same in a listing and in a DOT string, whatever its bytes.
std::string escaped(const std::string& words) {
  std::string out;
  for (const char c : words) {
    if (c == '"' || c == '\\') out += '\\';
    out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return out;
}

/// For each node, its labels with a space before each.
std::vector<std::string> labels_by_node(const Graph& graph) {
  std::vector<std::string> labels(graph.size());
  const auto add = [&](NodeId id, const std::string& label) {
    if (!label.empty()) labels[id] += text(" '{}'", escaped(label));
  };
  for (NodeId id = 0; id < graph.size(); ++id) add(id, label_held_by(graph, id));
  for (const auto& [id, label] : graph.labels) add(id, label);
  return labels;
}

std::string attributes_of(const Graph& graph, NodeId id) {
  const Op op = graph.op(id);
  const Dims attributes = graph.attributes(id);
  if (op == Op::constant) return " " + to_text(graph.attribute(id), graph.dtype(id));
  if (op == Op::observe) return text(" '{}'", escaped(Observation::decode(attributes).text));
  if (op == Op::composite) {
    const Composite composite = Composite::decode(attributes);
    return text(" {} {}", composite.name, Axes(composite.settings));
  }
  if (op == Op::check) {
    const Check check = graph.check(id);
    return check.message.empty() ? text(" below {}", check.limit())
                                 : text(" '{}'", escaped(check.message));
  }
  return op == Op::map || attributes.empty() ? "" : text(" {}", Axes(attributes));
}

std::string type_of(const Graph& graph, NodeId id) {
  if (has_body(graph.op(id)) || graph.op(id) == Op::observe) return "";
  return text(" : {}{}", graph.dtype(id), Shape(graph.shape(id)));
}

void print(const Graph& graph, const std::string& indent, std::string& out) {
  const std::vector<std::string> labels = labels_by_node(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    out += text("{}%{} = {}", indent, id, operation_name(graph.op(id), graph.fn(id)));
    for (const NodeId input : graph.inputs(id)) out += text(" %{}", input);
    out += attributes_of(graph, id) + type_of(graph, id) + labels[id];
    out += graph.stage(id) == Stage::backward ? " (backward)\n" : "\n";
    if (has_body(graph.op(id))) print(graph.body(id), indent + "  ", out);
  }
  out += indent + "return";
  for (const NodeId output : graph.outputs) out += text(" %{}", output);
  out += '\n';
}

/// A node's name in DOT is its id, after the ids of the nodes whose bodies it is in.
void draw(const Graph& graph, const std::string& prefix, std::string& out) {
  const std::vector<std::string> labels = labels_by_node(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Op op = graph.op(id);
    const bool is_leaf = op == Op::parameter || op == Op::constant;
    out += text("  {}{} [label=\"%{} {}{}{}{}\"{}];\n", prefix, id, id,
                operation_name(op, graph.fn(id)), is_leaf ? attributes_of(graph, id) : "",
                type_of(graph, id), labels[id],
                graph.stage(id) == Stage::backward ? ", style=filled, fillcolor=lightblue" : "");
    for (const NodeId input : graph.inputs(id)) {
      out += text("  {0}{1} -> {0}{2};\n", prefix, input, id);
    }
    if (!has_body(op)) continue;
    out += text("  subgraph cluster_{0}{1} {{\n  label=\"the body of %{1}\";\n", prefix, id);
    draw(graph.body(id), text("{}{}_", prefix, id), out);
    out += "  }\n";
  }
  for (const NodeId output : graph.outputs)
    out += text("  {}{} [peripheries=2];\n", prefix, output);
}

}  // namespace

std::string operation_name(Op op, Fn fn) {
  if (op == Op::map) return traits(fn).name;
  if (op == Op::reduce) return fn == Fn::add ? "sum" : fn == Fn::maximum ? "max" : "min";
  if (op == Op::scatter && fn != Fn::copy) return text("scatter.{}", traits(fn).name);
  return name_of(op);
}

std::string label_held_by(const Graph& graph, NodeId id) {
  const bool holds = graph.op(id) == Op::map && graph.attributes(id).size() > 1;
  return holds ? decode_text(graph.attributes(id)) : "";
}

std::string to_text(const Graph& graph) {
  std::string out;
  print(graph, "", out);
  return out;
}

std::string to_graphviz(const Graph& graph) {
  std::string out = "digraph program {\n  node [shape=box];\n";
  draw(graph, "n", out);
  return out + "}\n";
}

std::string to_text(Bits value, DType dtype) {
  if (is_half(dtype)) return text("{}", widen_half(value, dtype));
  return with_type(dtype, [&]<class T>(T /*zero*/) { return text("{}", +from_bits<T>(value)); });
}

}  // namespace jiffy::graph
