#include "transform/constants.hpp"

#include <bit>
#include <vector>

#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;

/// A shorter axis would leave the lanes part empty.
constexpr std::int64_t kLeastColumns = 32;
/// A larger tensor comes from memory however it lies, and each program would hold a copy.
constexpr std::int64_t kMostCopiedBytes = 1 << 20;

/// By parameter: its axes that are the last of some contraction's result.
std::vector<AxisSet> column_axes(const Graph& graph) {
  std::vector<AxisSet> axes(graph.parameters().size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.op(id) != Op::contract || graph.rank(id) == 0 ||
        graph.shape(id).back() < kLeastColumns)
      continue;
    const graph::Contraction loops = graph.contraction(id);
    for (std::size_t input = 0; input < 2; ++input) {
      NodeId operand = graph.input(id, input);
      graph::View view = input == 0 ? loops.a : loops.b;
      for (; graph.op(operand) == Op::view; operand = graph.input(operand, 0)) {
        view = compose(view, graph.view(operand));
      }
      const graph::View::Walk& walk = view.walks[graph.rank(id) - 1];
      if (graph.op(operand) == Op::parameter && walk.step == 1)
        axes[graph.attribute(operand)] |= axis_bit(walk.axis);
    }
  }
  return axes;
}

}  // namespace

void lay_out_constants(const Graph& graph, std::span<Tensor> captured) {
  if (captured.empty()) return;
  const std::vector<AxisSet> wanted = column_axes(graph);
  for (std::size_t at = 0; at < captured.size(); ++at) {
    const AxisSet axes = wanted[wanted.size() - captured.size() + at];
    const Node& node = node_of(captured[at]);
    const std::int64_t bytes = element_count(node.shape) * bytes_of(node.dtype);
    if (!std::has_single_bit(axes) || bytes > kMostCopiedBytes) continue;
    const auto axis = static_cast<std::size_t>(std::countr_zero(axes));
    const std::size_t last = node.shape.size() - 1;
    if (node.value.strides[axis] == 0 || node.value.strides[axis] == 1) continue;
    captured[at] = move_axes(row_major_copy(move_axes(captured[at], axis, last)), last, axis);
  }
}

}  // namespace jiffy::detail
