#include "transform/jit/constants.hpp"

#include <bit>
#include <utility>
#include <vector>

#include "jiffy/tensor/tree.hpp"
#include "tensor/record.hpp"
#include "transform/replay.hpp"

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

Tensor laid_out(const Tensor& x, AxisSet column_axes) {
  const Node& node = node_of(x);
  const std::int64_t bytes = element_count(node.shape) * bytes_of(node.dtype);
  if (!std::has_single_bit(column_axes) || bytes > kMostCopiedBytes) return x;
  const auto axis = static_cast<std::size_t>(std::countr_zero(column_axes));
  const std::size_t last = node.shape.size() - 1;
  if (node.value.strides[axis] == 0 || node.value.strides[axis] == 1) return x;
  return move_axes(row_major_copy(move_axes(x, axis, last)), last, axis);
}

}  // namespace

Constants::Constants(const Graph& graph, std::vector<Tensor> captured, Recording derivation,
                     std::span<const Tensor> variables)
    : values_(std::move(captured)), derivation_(std::move(derivation)) {
  if (values_.empty()) return;
  column_axes_ = column_axes(graph);
  column_axes_.erase(column_axes_.begin(), column_axes_.end() - std::ssize(values_));
  std::vector<Tensor> known;
  for (std::size_t at = 0; at < values_.size(); ++at) {
    if (node_of(values_[at]).trace == 0) {
      known.push_back(values_[at]);
    } else {
      derived_.push_back(at);
    }
  }
  evaluate(joined(known, derivation_.captured));
  for (std::size_t at = 0; at < values_.size(); ++at) {
    if (node_of(values_[at]).trace == 0) values_[at] = laid_out(values_[at], column_axes_[at]);
  }
  if (!derived_.empty()) values_ = values_for(variables);
}

std::vector<Tensor> Constants::values_for(std::span<const Tensor> variables) const {
  const std::vector<Tensor> outputs =
      replay(derivation_.graph, joined(variables, derivation_.captured));
  evaluate(outputs);
  std::vector<Tensor> values = values_;
  for (std::size_t next = 0; const std::size_t at : derived_) {
    const Tensor& x = outputs[next++];
    const bool is_dense = node_of(x).value.strides == row_major(x.shape());
    values[at] = laid_out(is_dense ? x : row_major_copy(x), column_axes_[at]);
  }
  return values;
}

}  // namespace jiffy::detail
