#include "transform/derivatives/derivative.hpp"

#include "base/fail.hpp"
#include "graph/ordering.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {

Tensor plus(const Tensor& a, const Tensor& b) {
  if (!a.has_value()) return b;
  return b.has_value() ? a + b : a;
}

DType sum_dtype(DType dtype, std::int64_t terms) {
  constexpr std::int64_t kMaxNarrowTerms = 1024;
  // Two terms round only once, in any dtype.
  if (terms <= 2) return dtype;
  return terms <= kMaxNarrowTerms ? arithmetic_type(dtype) : widest_type(dtype);
}

Tensor or_zeros(const Tensor& derivative, const Tensor& like) {
  return derivative.has_value() ? derivative : zeros(like.shape(), like.dtype());
}

Tensor presented(const Tensor& derivative, const Tensor& like) {
  const bool weak = node_of(like).weak;
  return derivative.has_value() ? weak_if(weak, derivative)
                                : make_literal(0, like.shape(), like.dtype(), weak);
}

Tensor accepted(const char* what, const Tensor& given, const Tensor& like) {
  const bool adapts = node_of(given).weak || (node_of(like).weak && is_inexact(given.dtype()));
  if (given.shape() != like.shape() || (given.dtype() != like.dtype() && !adapts)) {
    fail("{} of a {}{} must have that dtype and shape, not {}{}", what, like.dtype(), like.shape(),
         given.dtype(), given.shape());
  }
  return convert(given, like.dtype());
}

Tensor spread(const Tensor& reduced, AxisSet axes, const Shape& shape) {
  graph::View repeat = graph::View::origin(reduced.shape().size());
  for (std::size_t axis = 0, kept = 0; axis < shape.size(); ++axis) {
    if (has_axis(axes, axis)) {
      repeat.walks.push_back({});
    } else {
      repeat.add_axis(shape[axis], kept++);
    }
  }
  return view(reduced, repeat, shape);
}

Tensor sorted_from(Node& node) {
  const auto ordering = graph::Ordering::decode(node.primitive.attributes);
  return argsort(handle_to(*node.inputs[0]), ordering.descending);
}

Winners::Winners(Node& node) {
  const auto wins = [](const Tensor& x, const Tensor& best) { return (x == best) | isnan(x); };
  const Tensor result = handle_to(node);
  const Tensor x = handle_to(*node.inputs[0]);
  if (node.primitive.op == graph::Op::reduce) {
    const auto axes = static_cast<AxisSet>(node.primitive.attributes[0]);
    first = wins(x, spread(result, axes, x.shape()));
    count = reduce(graph::Fn::add, convert(first, node.dtype), axes);
    return;
  }
  const auto lookup = graph::Lookup::decode(node.primitive.attributes);
  const Tensor indices = handle_to(*node.inputs[1]);
  first = wins(x, result);
  slices = wins(handle_to(*node.inputs[2]), gather(result, indices, lookup));
  count = scatter(graph::Fn::add, convert(first, node.dtype), indices, convert(slices, node.dtype),
                  lookup);
}

}  // namespace jiffy::detail
