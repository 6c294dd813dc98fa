#include "graph/print.hpp"

#include "base/fail.hpp"
#include "base/half.hpp"

namespace jiffy::graph {
namespace {

void print(const Graph& graph, const std::string& indent, std::string& out) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Op op = graph.op(id);
    out += text("{}%{} = {}", indent, id, op == Op::map ? traits(graph.fn(id)).name : name_of(op));
    if (op == Op::reduce || op == Op::scatter) out += text(".{}", traits(graph.fn(id)).name);
    for (const NodeId input : graph.inputs(id)) out += text(" %{}", input);
    if (op == Op::constant) {
      out += " " + to_text(graph.attribute(id), graph.dtype(id));
    } else if (!graph.attributes(id).empty()) {
      out += text(" {}", Axes(graph.attributes(id)));
    }
    if (has_body(op)) {
      out += '\n';
      print(graph.body(id), indent + "  ", out);
    } else {
      out += text(" : {}{}\n", graph.dtype(id), Shape(graph.shape(id)));
    }
  }
  out += indent + "return";
  for (const NodeId output : graph.outputs) out += text(" %{}", output);
  out += '\n';
}

}  // namespace

std::string to_text(const Graph& graph) {
  std::string out;
  print(graph, "", out);
  return out;
}

std::string to_text(Bits value, DType dtype) {
  if (is_half(dtype)) return text("{}", widen_half(value, dtype));
  return with_type(dtype, [&]<class T>(T /*zero*/) { return text("{}", +from_bits<T>(value)); });
}

}  // namespace jiffy::graph
