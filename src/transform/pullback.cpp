#include "transform/pullback.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "tensor/record.hpp"
#include "transform/partials.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using graph::Op;
using graph::View;

/// A scatter adds its slices one after another. For more than this many, it does so in float64.
constexpr std::int64_t kMaxNarrowScatter = 256;

/// Sums over what the view repeats, and adds the rest back where it came from.
Tensor unview(const View& forward, const Shape& source, const Tensor& t, const Tensor& total) {
  const AxisSet repeated = forward.repeated_axes(t.shape());
  const Tensor summed = reduce(Fn::add, t, repeated);
  View part{forward.start, {}};
  for (std::size_t axis = 0; axis < forward.walks.size(); ++axis) {
    if (!has_axis(repeated, axis)) part.walks.push_back(forward.walks[axis]);
  }
  if (!part.covers(source, summed.shape())) {
    if (!total.has_value()) return update(zeros(source, t.dtype()), part, summed);
    return update(total, part, view(total, part, summed.shape()) + summed);
  }
  View inverse = View::origin(part.walks.size());
  inverse.walks.resize(source.size());
  for (std::size_t axis = 0; axis < part.walks.size(); ++axis) {
    if (part.walks[axis].moves()) inverse.walks[part.walks[axis].axis] = {axis, 1};
  }
  return plus(total, view(summed, inverse, source));
}

Tensor ungather(const Tensor& indices, const Shape& source, const Tensor& t, const Tensor& total) {
  const DType dtype = indices.size() > kMaxNarrowScatter ? float64 : t.dtype();
  const Tensor base = total.has_value() ? convert(total, dtype) : zeros(source, dtype);
  return convert(scatter(Fn::add, base, indices, convert(t, dtype)), t.dtype());
}

/// Repeats a reduction's result along the axes that it dropped.
Tensor spread(const Tensor& reduced, AxisSet axes, const Shape& shape) {
  View repeat = View::origin(reduced.shape().size());
  for (std::size_t axis = 0, kept = 0; axis < shape.size(); ++axis) {
    if (has_axis(axes, axis)) {
      repeat.walks.push_back({});
    } else {
      repeat.add_axis(shape[axis], kept++);
    }
  }
  return view(reduced, repeat, shape);
}

Tensor pull_back_reduce(Node& node, const Tensor& x, const Tensor& t) {
  const auto axes = static_cast<AxisSet>(node.primitive.attributes[0]);
  if (node.primitive.fn == Fn::add) return spread(t, axes, x.shape());
  // Tied extremes share equally. A NaN is the extreme wherever there is one.
  const Tensor wins = (x == spread(handle_to(node), axes, x.shape())) | isnan(x);
  const Tensor ties = reduce(Fn::add, astype(wins, x.dtype()), axes);
  return where(wins, spread(t / ties, axes, x.shape()), 0);
}

/// The same loops, with the result and one operand changing places.
Tensor pull_back_contract(Node& node, std::size_t input, const Tensor& t) {
  const Dims labels = node.primitive.attributes;
  const std::size_t split = node.inputs[0]->shape.size();
  const Dims own = input == 0 ? labels.first(split) : labels.subspan(split);
  const Dims other = input == 0 ? labels.subspan(split) : labels.first(split);
  Axes order(own);
  const auto relabel = [&](std::int64_t label) {
    if (std::ranges::find(order, label) == order.end()) order.push_back(label);
    return std::ranges::find(order, label) - order.begin();
  };
  graph::Attributes swapped;
  for (std::int64_t axis = 0; axis < t.ndim(); ++axis) swapped.push_back(relabel(axis));
  for (const std::int64_t label : other) swapped.push_back(relabel(label));
  return contract(t, handle_to(*node.inputs[1 - input]), swapped, own.size());
}

Tensor pull_back_scatter(Node& node, std::size_t input, const Tensor& t) {
  const Tensor indices = handle_to(*node.inputs[1]);
  // Overwriting is only ever recorded for a single index, so no slice hides another.
  JIFFY_ENSURE(node.primitive.fn == Fn::add || indices.ndim() == 0);
  if (input == 2) return gather(t, indices);
  if (node.primitive.fn == Fn::add) return t;
  return scatter(Fn::copy, t, indices, zeros(node.inputs[2]->shape, t.dtype()));
}

}  // namespace

Tensor plus(const Tensor& a, const Tensor& b) {
  if (!a.has_value()) return b;
  return b.has_value() ? a + b : a;
}

Tensor pull_back_input(Node& node, std::size_t input, const Tensor& t, const Tensor& total) {
  const Tensor x = handle_to(*node.inputs[input]);
  const auto part = [&] {
    return View::decode(node.primitive.attributes, node.inputs[0]->shape.size());
  };
  switch (node.primitive.op) {
    case Op::map: {
      const Tensor product = times_partial(node, input, t);
      return product.has_value() ? plus(total, convert(product, x.dtype())) : total;
    }
    case Op::view: return unview(part(), x.shape(), t, total);
    case Op::reshape: return plus(total, reshape(t, x.shape()));
    case Op::update:
      if (input == 1) return plus(total, view(t, part(), x.shape()));
      return plus(total, update(t, part(), zeros(node.inputs[1]->shape, t.dtype())));
    case Op::gather: return ungather(handle_to(*node.inputs[1]), x.shape(), t, total);
    case Op::scatter: return plus(total, pull_back_scatter(node, input, t));
    case Op::reduce: return plus(total, pull_back_reduce(node, x, t));
    case Op::contract: return plus(total, pull_back_contract(node, input, t));
    case Op::parameter:
    case Op::constant:
    case Op::iota:
    case Op::scan:
    case Op::result: break;
  }
  fail_internally("the node has a rule for one input", __FILE__, __LINE__);
}

}  // namespace jiffy::detail
