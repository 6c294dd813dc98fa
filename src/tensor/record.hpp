#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "graph/primitive.hpp"
#include "tensor/node.hpp"

// The primitives, on tensors. Nothing here promotes, broadcasts or checks its operands: `src/ops`
// has done that. `graph::Op` says what each means. Arithmetic on a half type is recorded in float32,
// between conversions, so a back end has only to move and convert them.

namespace jiffy::detail {

using Operands = std::span<Node* const>;

/// A pending node. An empty result, or a sum of nothing, is a literal instead, so no later stage
/// has an empty operand to think about.
Tensor record(graph::Primitive primitive, Operands inputs, const Shape& shape, DType dtype,
              bool weak = false);

/// The operands have one shape.
Tensor map(graph::Fn fn, std::initializer_list<Tensor> operands, DType dtype, bool weak = false);
/// A node of its own with the value of `x`, weak if that is.
Tensor alias(const Tensor& x, graph::Fn fn = graph::Fn::copy);
/// Never weak.
Tensor convert(const Tensor& x, DType dtype);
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
/// What a negative index means.
enum class Negative : std::uint8_t { counts_from_end, is_error };
Tensor gather(const Tensor& source, const Tensor& indices,
              Negative negative = Negative::counts_from_end);
Tensor scatter(graph::Fn combine, const Tensor& base, const Tensor& indices, const Tensor& slices);
Tensor reduce(graph::Fn combine, const Tensor& x, AxisSet axes);
/// `rank` is the result's.
Tensor contract(const Tensor& a, const Tensor& b, Dims labels, std::size_t rank);
/// One of a scan's results.
Tensor result(const Tensor& scan, const graph::Graph& body, std::size_t output, bool weak = false);

}  // namespace jiffy::detail
