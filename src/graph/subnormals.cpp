#include "graph/subnormals.hpp"

namespace jiffy::graph {
namespace {

bool is_arithmetic(const Graph& graph, NodeId id) {
  const Op op = graph.op(id);
  const Fn fn = graph.fn(id);
  // A routine may have no expansion to go by.
  if (op == Op::composite) return Composite::decode(graph.attributes(id)).needs_routine;
  const bool combines =
      op == Op::map || op == Op::reduce || op == Op::contract || op == Op::scatter;
  return combines && fn != Fn::copy && fn != Fn::stop_gradient && fn != Fn::bitcast &&
         fn != Fn::select;
}

struct Widths {
  bool has_float32 = false;
  bool has_float64 = false;

  void add(const Graph& graph) {
    for (NodeId id = 0; id < graph.size() && !has_float64; ++id) {
      if (graph.op(id) == Op::scan || graph.op(id) == Op::composite) add(graph.body(id));
      if (has_float64 || !is_arithmetic(graph, id)) continue;
      const DType operand = graph.dtype(graph.input(id, 0));
      has_float32 = has_float32 || operand == float32 || graph.dtype(id) == float32;
      // Any other conversion makes 0 of a subnormal float64, or leaves it alone.
      const bool tells = graph.fn(id) != Fn::convert || graph.dtype(id) == bool_;
      has_float64 = operand == float64 && tells && !graph.is_auxiliary(id);
    }
  }
};

}  // namespace

bool keeps_subnormals(const Graph& graph) {
  Widths widths;
  widths.add(graph);
  return widths.has_float64 || !widths.has_float32;
}

}  // namespace jiffy::graph
