// Gathers and scatters.

#include "jiffy/ops/indexing.hpp"

#include <algorithm>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/scan.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

/// A tensor would be taken for a mask if it held bools.
Tensor integer_input(const Call& call, std::size_t input) {
  Tensor indices = call[input];
  if (!is_integer(indices.dtype()))
    reject("input {} must hold integers, not {}", input, to_string(indices.dtype()));
  return indices;
}

Tensor gathered(const Call& call) {
  const Tensor x = call[0];
  const Tensor indices = integer_input(call, 1);
  const std::int64_t axis = call.axis(x.ndim(), 0);
  if (!call.value(1).is_static || indices.size() != 1) return take(x, indices, axis);
  // One known position is a view.
  return reshape_axes(index_along(x, axis, call.known_integer(1)), axis, axis,
                      extents_of(indices, 0, indices.ndim()));
}

/// Along `axis` they are `indices`, and along the others each element's own position.
Tensors element_positions(const Call& call) {
  const std::int64_t rank = call[0].ndim();
  const std::int64_t axis = call.axis(rank, 0);
  integer_input(call, 1);
  const Tensor indices = call.with_rank(1, rank);
  Tensors positions;
  for (const std::int64_t other : axes_between(0, rank))
    positions.push_back(other == axis ? indices
                                      : laid_along(arange(indices.shape(other)), other, rank));
  return positions;
}

/// For each of the first axes of the data, the positions that the tuples of `indices` name.
Tensors tuple_positions(const Call& call) {
  const Tensor indices = integer_input(call, 1);
  const std::int64_t batch_axes = call.integer("batch_dims", 0);
  const std::int64_t rank = indices.ndim() - 1;
  if (batch_axes < 0 || batch_axes > rank || indices.shape(-1) > call[0].ndim() - batch_axes) {
    reject("indices of shape {} do not suit data of shape {} and {} batch axes",
           to_string(indices.shape()), to_string(call[0].shape()), batch_axes);
  }
  Tensors positions;
  for (const std::int64_t axis : axes_between(0, batch_axes))
    positions.push_back(laid_along(arange(call[0].shape(axis)), axis, rank));
  for (const Tensor& part : unstack(indices, -1)) positions.push_back(part);
  return positions;
}

std::vector<Index> as_index_list(const Tensors& positions) {
  return {positions.begin(), positions.end()};
}

/// Positions may repeat, and only a loop multiplies each in.
Tensor scatter_products(const Tensor& x, const Tensors& positions, const Tensor& updates) {
  Tensors lists = broadcast_arrays(positions);
  const std::int64_t rank = lists[0].ndim();
  lists.push_back(updates);
  for (Tensor& list : lists)
    list = reshape_axes(list, 0, rank, {product_of(extents_of(list, 0, rank))});
  const auto step = [](Tensor result, Tensors one) {
    const Tensor factor = one.back();
    one.pop_back();
    result.at(as_index_list(one)) = result(as_index_list(one)) * factor;
    return std::pair(result, Tensors());
  };
  return scan(step, x, lists).first;
}

Tensor scattered(const Call& call, Tensor x, const Tensors& positions) {
  const Tensor updates = call[2];
  const std::vector<Index> indices = as_index_list(positions);
  if (const Shape wanted = x(indices).shape(); updates.shape() != wanted)
    reject("the updates must have shape {}, not {}", to_string(wanted), to_string(updates.shape()));
  const std::string_view reduction =
      call.choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  if (reduction == "mul") return scatter_products(x, positions, updates);
  if (reduction == "mean") {
    const DType dtype = x.dtype();
    Tensor counts = ones_like(x, int64);
    counts.at(indices) += 1;
    x = astype(x, is_floating(dtype) ? float64 : dtype == uint64 ? uint64 : int64);
    x.at(indices) += updates;
    counts = astype(counts, x.dtype());
    return astype(is_floating(dtype) ? x / counts : floor_divide(x, counts), dtype);
  }
  if (reduction == "none") x.at(indices) = updates;
  if (reduction == "add") x.at(indices) += updates;
  if (reduction == "max") x.at(indices).max(updates);
  if (reduction == "min") x.at(indices).min(updates);
  return x;
}

Tensor scatter_elements(const Call& call) {
  return scattered(call, call[0], element_positions(call));
}

Tensor scatter_tuples(const Call& call) {
  const Tensors positions = tuple_positions(call);
  if (!positions.empty()) return scattered(call, call[0], positions);
  // An empty tuple names the whole tensor.
  const Tensor first = zeros(extents_of(call[1], 0, call[1].ndim() - 1), int64);
  return scattered(call, expand_dims(call[0], 0), {first})(0);
}

Tensor gather_tuples(const Call& call) {
  if (call[1].shape(-1) == 0) reject("a tuple of indices cannot be empty");
  return call[0](as_index_list(tuple_positions(call)));
}

/// Writes each member of a batch into its cache, from a position of its own.
Tensor cache_update(const Call& call) {
  const std::int64_t axis = call.axis(call[0].ndim(), -2);
  if (axis == 0) reject("the axis cannot be the batch's");
  Tensor cache = moveaxis(call[0], axis, 1);
  const Tensor update = moveaxis(call[1], axis, 1);
  Tensor places = arange(update.shape(1));
  if (call.has(2)) places = places + expand_dims(integer_input(call, 2), -1);
  if (call.choice("mode", {"linear", "circular"}) == "circular") places %= cache.shape(1);
  cache.at(expand_dims(arange(cache.shape(0)), 1), places) = update;
  return moveaxis(cache, 1, axis);
}

Tensor reversed_sequences(const Call& call) {
  const Tensor x = call[0];
  const Integers axes =
      from_front({call.integer("time_axis", 0), call.integer("batch_axis", 1)}, x.ndim());
  const Tensor times = laid_along(arange(x.shape(axes[0])), axes[0], x.ndim());
  const Tensor lengths = laid_along(integer_input(call, 1), axes[1], x.ndim());
  return take_along_axis(x, where(times < lengths, lengths - 1 - times, times), axes[0]);
}

constexpr auto kIndexing = std::to_array<Operator>({
    {"Gather", "WC", &gathered, "axis"},
    {"GatherElements", "MC",
     +[](const Call& call) { return call[0](as_index_list(element_positions(call))); }, "axis"},
    {"GatherND", "MC", &gather_tuples, "batch_dims"},
    {"ReverseSequence", "MC", &reversed_sequences, "batch_axis time_axis"},
    {"Scatter", "HCX", &scatter_elements, "axis"},
    {"ScatterElements", "HCX", &scatter_elements, "axis reduction"},
    {"ScatterND", "HCX", &scatter_tuples, "reduction"},
    {"TensorScatter", "HXc", &cache_update, "axis mode"},
});

}  // namespace

Operators indexing_operators() { return kIndexing; }

}  // namespace jiffy::onnx
