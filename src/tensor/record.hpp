#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>

#include "graph/primitive.hpp"
#include "tensor/node.hpp"

// The primitives, on tensors. Nothing here promotes, broadcasts or checks its operands: `src/ops`
// has done that. `graph::Op` says what each means. Arithmetic on a half type is recorded in
// float32, between conversions, so a back end has only to move and convert them. Arithmetic on
// a complex dtype is recorded on its parts: see `complex.hpp`.

namespace jiffy::detail {

using Operands = std::span<Node* const>;

/// A pending node. An empty result, or a sum of nothing, is a literal instead, so no later stage
/// has an empty operand to think about.
Tensor record(graph::Primitive primitive, Operands inputs, const Shape& shape, DType dtype,
              bool weak = false);
Tensor record(graph::Primitive primitive, std::span<const Tensor> inputs, const Shape& shape,
              DType dtype, bool weak = false);

/// Spares a list of operands the copies of their handles.
struct TensorRef {
  TensorRef(const Tensor& referred) : tensor(referred) {}
  const Tensor& tensor;
};

/// The operands have one shape.
Tensor map(graph::Fn fn, std::initializer_list<TensorRef> operands, DType dtype, bool weak = false);
/// A node of its own with the value of `x`, weak if that is.
Tensor alias(const Tensor& x, graph::Fn fn = graph::Fn::copy);
/// `x` as a plain number if `weak`, for which it must be a float64, complex128 or int64 scalar.
Tensor weak_if(bool weak, const Tensor& x);
/// Never weak.
Tensor convert(const Tensor& x, DType dtype);
/// Likewise a real literal, which may take any shape.
Tensor converted_literal(const Node& node, DType dtype, const Shape& shape);
/// `x`, but never weak: a plain number keeps the dtype that it is held in.
Tensor typed(const Tensor& x);
/// `x`, in float32 if it is of a half type.
Tensor widened(const Tensor& x);
Tensor iota(std::int64_t extent, DType dtype);

/// Views of a ready tensor are ready at once.
Tensor view(const Tensor& x, const graph::View& view, const Shape& shape);
Tensor broadcast(const Tensor& x, const Shape& shape);
/// Axis `i` of the result is axis `order[i]` of `x`.
Tensor permute(const Tensor& x, Dims order);
/// Moves `count` neighbouring axes, so that the first goes from one place to another.
Tensor move_axes(const Tensor& x, std::size_t from, std::size_t to, std::size_t count = 1);
Tensor reshape(const Tensor& x, const Shape& shape);

Tensor update(const Tensor& base, const graph::View& part, const Tensor& value);
/// An update of a part that still holds constant zeros. Its gradient need not clear that part, so
/// the gradient of a chain of these stays linear in its length.
Tensor fill(const Tensor& base, const graph::View& part, const Tensor& value);
Tensor gather(const Tensor& source, const Tensor& indices, const graph::Lookup& lookup = {});
Tensor scatter(graph::Fn combine, const Tensor& base, const Tensor& indices, const Tensor& slices,
               const graph::Lookup& lookup = {});
/// `x`, but its work fails unless these int64 indices pass the check. So does that of a derivative.
Tensor after_check(const Tensor& x, const Tensor& indices, const graph::Check& check);
/// The int64 positions that put the last axis in order, or the first `count` of them. Ties stay as
/// they lie, and NaN is the greatest.
Tensor argsort(const Tensor& x, bool descending = false, std::optional<std::int64_t> count = {});
/// The elements in that order.
Tensor sorted(const Tensor& x, bool descending);
Tensor reduce(graph::Fn combine, const Tensor& x, AxisSet axes);
/// `rank` is the result's.
Tensor contract(const Tensor& a, const Tensor& b, Dims labels, std::size_t rank);

/// Inside a trace it becomes part of the program. Outside, it runs at once.
void observe(const graph::Observation& observation, std::span<const Tensor> values);

/// Whether each step of a loop, and each lane of a batch, must have such a node of its own, even
/// where their inputs are the same: a gradient may follow, and apply a user's rule for each.
bool is_made_for_each_call(const graph::Primitive& primitive);

/// A node that has a body, and so `result` nodes in place of a value.
template <class Inputs>
Tensor record_with_body(graph::Primitive primitive, const Inputs& inputs) {
  // A floating dtype lets derivatives through to its results.
  return record(std::move(primitive), inputs, {}, float32);
}
Tensor result(const Tensor& source, std::size_t position, const Shape& shape, DType dtype,
              bool weak = false);

}  // namespace jiffy::detail
