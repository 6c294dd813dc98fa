#include "transform/batching/batch.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/fail.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/indexing/lookup.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/paths.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::Op;
using graph::View;

Shape with_lanes(std::int64_t size, Dims shape) {
  Shape result{size};
  result.append(shape);
  check_shape("vmap", result);
  return result;
}

/// The rule for one node that has a value of its own.
class BatchRule {
 public:
  BatchRule(const Graph& graph, NodeId id, std::span<const Lanes> inputs, std::int64_t size)
      : primitive_(graph.primitive(id)),
        inputs_(inputs),
        size_(size),
        shape_(with_lanes(size, graph.shape(id))),
        dtype_(graph.dtype(id)) {}

  Tensor apply() && {
    graph::Attributes& attributes = primitive_.attributes;
    switch (primitive_.op) {
      case Op::map:
      case Op::argsort: return on_batched_inputs();
      case Op::view: return view(inputs_[0].tensor, batched_view(), shape_);
      case Op::reshape: return detail::reshape(inputs_[0].tensor, shape_);
      case Op::update: attributes = batched_view().encode(); return on_batched_inputs();
      case Op::reduce: attributes[0] <<= 1; return on_batched_inputs();
      case Op::gather:
      case Op::scatter: return lookup();
      case Op::check: return check();
      case Op::contract: return product();
      case Op::parameter:
      case Op::constant:
      case Op::iota:
      case Op::scan:
      case Op::custom:
      case Op::composite:
      case Op::observe:
      case Op::result: break;
    }
    fail_internally("the node has a rule for its value", __FILE__, __LINE__);
  }

 private:
  Tensor batched(std::size_t input) const { return inputs_[input].batched(size_); }

  Tensor on_batched_inputs() const {
    std::vector<Tensor> operands;
    for (const Lanes& input : inputs_) operands.push_back(input.batched(size_));
    return record(primitive_, operands, shape_, dtype_);
  }

  View batched_view() const {
    const std::size_t rank = inputs_[0].tensor.shape().size() - (inputs_[0].is_batched ? 1 : 0);
    const View own = View::decode(primitive_.attributes, rank);
    View result = View::origin(1);
    result.start.append(own.start);
    result.add_axis(size_, 0);
    for (const View::Walk& walk : own.walks) {
      result.walks.push_back(walk.moves() ? View::Walk{walk.axis + 1, walk.step} : walk);
    }
    return result;
  }

  Tensor product() const {
    graph::Attributes labels;
    const std::int64_t* own = primitive_.attributes.begin();
    for (const auto& [operand, is_batched] : inputs_) {
      if (is_batched) labels.push_back(0);
      for (std::int64_t axis = is_batched ? 1 : 0; axis < operand.ndim(); ++axis) {
        labels.push_back(*own++ + 1);
      }
    }
    return contract(inputs_[0].tensor, inputs_[1].tensor, labels, shape_.size());
  }

  Tensor check() const {
    if (size_ == 0) return make_literal(1, shape_, bool_);
    const Tensor suspect = suspect_among(batched(0), graph::Check::decode(primitive_.attributes));
    return broadcast(record(primitive_, {&suspect, 1}, {}, bool_), shape_);
  }

  Tensor lookup() const {
    graph::Lookup lookup = graph::Lookup::decode(primitive_.attributes);
    const std::size_t axis = lookup.axis;
    const bool gathers = primitive_.op == Op::gather;
    Tensor indices = inputs_[1].tensor;
    if (!inputs_[1].is_batched) {
      ++lookup.axis;
      return gathers ? gather(batched(0), indices, lookup)
                     : scatter(primitive_.fn, batched(0), indices, batched(2), lookup);
    }
    if (gathers && !inputs_[0].is_batched) {
      return move_axes(gather(inputs_[0].tensor, indices, lookup), axis, 0);
    }
    // Each lane has its own array and its own indices. The lanes' arrays are laid end to end.
    const Tensor arrays = move_axes(batched(0), 0, axis);
    const std::int64_t extent = arrays.shape()[axis + 1];
    Shape joined_shape = without_axes(arrays.shape(), axis_bit(axis));
    joined_shape[axis] *= size_;
    indices = checked_indices(indices, extent, lookup) +
              laid_along(iota(size_, int64) * extent, 0, indices.shape().size());
    const Tensor array = detail::reshape(arrays, joined_shape);
    if (gathers) return move_axes(gather(array, indices, lookup), axis, 0);
    const Tensor written =
        scatter(primitive_.fn, array, indices, move_axes(batched(2), 0, axis), lookup);
    return move_axes(detail::reshape(written, arrays.shape()), axis, 0);
  }

  graph::Primitive primitive_;
  std::span<const Lanes> inputs_;
  std::int64_t size_;
  Shape shape_;
  DType dtype_;
};

bool is_row_lookup(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::gather && graph.rank(graph.indices(id)) == 0 &&
         graph.lookup(id).axis == 0 && graph.lookup(id).width == 0;
}

/// Whether it is `x[i][j]`, which is how `x[i, j]` is recorded.
bool is_element_lookup(const Graph& graph, NodeId id) {
  return is_row_lookup(graph, id) && is_row_lookup(graph, graph.input(id, 0));
}

/// Whether such a chain reads a view, which merging copies, that is larger than the lanes' rows.
bool would_copy_more_merged(const Graph& graph, NodeId id, std::span<const Lanes> values,
                            std::int64_t size) {
  while (is_row_lookup(graph, id)) id = graph.input(id, 0);
  const Node& table = node_of(values[id].tensor);
  const bool is_view = table.is_ready() ? !is_row_major(table.shape, table.value.strides)
                                        : table.primitive.op == Op::view;
  return is_view && !values[id].is_batched && graph.shape(id)[0] > size;
}

/// Makes a chain of such lookups as one, so that no lane copies a whole row.
Tensor gather_elements(const Graph& graph, NodeId id, std::span<const Lanes> values,
                       std::int64_t size) {
  Shape rows{1};
  rows.append(graph.shape(id));
  Tensor positions = make_literal(0, {size}, int64);
  for (; is_row_lookup(graph, id); id = graph.input(id, 0)) {
    const std::int64_t extent = graph.check(id).extent;
    positions = positions + rows[0] * checked_indices(values[graph.indices(id)].batched(size),
                                                      extent, graph.lookup(id));
    rows[0] *= extent;
  }
  if (values[id].is_batched) {
    positions = positions + rows[0] * iota(size, int64);
    rows[0] *= size;
  }
  return gather(detail::reshape(values[id].tensor, rows), positions);
}

}  // namespace

Tensor Lanes::batched(std::int64_t size) const {
  return is_batched ? tensor : broadcast(typed(tensor), with_lanes(size, tensor.shape()));
}

Tensor in_any_lane(const Tensor& flag) {
  return record({.op = Op::reduce, .fn = graph::Fn::maximum, .attributes = {0}},
                std::span(&flag, 1), {}, bool_);
}

bool is_in_any_lane(const Graph& graph, NodeId id) {
  return graph.op(id) == Op::reduce && graph.attribute(id) == 0;
}

std::vector<Lanes> replay_batched(const Graph& graph, std::span<const Lanes> inputs,
                                  std::int64_t size) {
  std::vector<Lanes> values;
  values.reserve(graph.size());
  std::unordered_map<NodeId, std::vector<Lanes>> results;
  std::vector<Lanes> operands;
  std::vector<Tensor> shared;
  const auto visit = [&](NodeId id) -> Lanes {
    const Op op = graph.op(id);
    if (op == Op::parameter) return inputs[graph.attribute(id)];
    const StageScope stage(graph.stage(id));
    const AuxiliaryScope auxiliary(graph.is_auxiliary(id));
    operands.clear();
    shared.clear();
    for (const NodeId input : graph.inputs(id)) {
      operands.push_back(values[input]);
      if (!values[input].is_batched) shared.push_back(values[input].tensor);
    }
    if (shared.size() == operands.size() && !parts_lanes(graph, id))
      return {replay_node(graph, id, shared)};
    if (op == Op::observe) {
      shared.clear();
      for (const Lanes& operand : operands) shared.push_back(operand.tensor);
      return {replay_node(graph, id, shared)};
    }
    if (is_in_any_lane(graph, id)) return {in_any_lane(any(operands[0].tensor))};
    if (op == Op::result) return results[graph.input(id, 0)][graph.attribute(id)];
    if (is_element_lookup(graph, id) && values[graph.indices(graph.input(id, 0))].is_batched &&
        !would_copy_more_merged(graph, id, values, size))
      return {gather_elements(graph, id, values, size), true};
    if (!has_body(op)) return {BatchRule(graph, id, operands, size).apply(), true};
    const auto rule = op == Op::scan     ? batch_scan
                      : op == Op::custom ? batch_custom
                                         : batch_composite;
    results[id] = rule(graph, id, operands, size);
    return {{}, true};
  };
  for (NodeId id = 0; id < graph.size(); ++id) values.push_back(visit(id));

  std::vector<Lanes> outputs;
  outputs.reserve(graph.outputs.size());
  for (const NodeId output : graph.outputs) outputs.push_back(values[output]);
  return outputs;
}

}  // namespace jiffy::detail
