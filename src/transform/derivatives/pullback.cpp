#include "transform/derivatives/pullback.hpp"

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"
#include "transform/derivatives/partials.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;
using graph::Op;
using graph::View;

/// A scatter adds its slices one after another. For more than this many, it does so in float64.
constexpr std::int64_t kMaxNarrowScatter = 256;

/// A complex `total`, with `t` added to the part that `fn` takes.
Tensor added_to_part(Fn fn, const Tensor& t, const Tensor& total) {
  const Tensor zero = zeros_like(t);
  Parts parts = total.has_value() ? parts_of(total) : Parts{zero, zero};
  Tensor& part = fn == Fn::real ? parts.real : parts.imag;
  const bool is_zero = node_of(part).is_literal() && node_of(part).value.literal == 0;
  part = is_zero ? convert(t, part.dtype()) : part + t;
  return from_parts(parts);
}

Tensor pull_back_gather(Node& node, const Tensor& t, const Tensor& total) {
  const Tensor indices = handle_to(*node.inputs[1]);
  const DType kept = total.has_value() ? total.dtype() : t.dtype();
  const DType dtype = indices.size() > kMaxNarrowScatter ? widest_type(kept) : kept;
  const Tensor base =
      total.has_value() ? convert(total, dtype) : zeros(node.inputs[0]->shape, dtype);
  const auto lookup = graph::Lookup::decode(node.primitive.attributes);
  return convert(scatter(Fn::add, base, indices, convert(t, dtype), lookup), kept);
}

Tensor pull_back_reduce(Node& node, const Tensor& t) {
  const Shape& shape = node.inputs[0]->shape;
  const auto axes = static_cast<AxisSet>(node.primitive.attributes[0]);
  if (node.primitive.fn == Fn::add) return spread(t, axes, shape);
  const Winners winners(node);
  return where(winners.first, spread(t / winners.count, axes, shape), 0);
}

/// For each of an overwriting scatter's slices, whether no later one hides it. Runs of neighbours
/// are only ever written where they do not overlap.
Tensor is_last_written(const Tensor& indices, const graph::Lookup& lookup, const Shape& base) {
  const Tensor turns = detail::reshape(iota(indices.size(), int64), indices.shape());
  const graph::Lookup along{.wraps = lookup.wraps};
  const Tensor last = scatter(Fn::copy, zeros({base[lookup.axis]}, int64), indices, turns, along);
  Shape shape = indices.shape();
  shape.resize(shape.size() + base.size() - lookup.axis - (lookup.width > 0 ? 0 : 1), 1);
  return detail::reshape(gather(last, indices, along) == turns, shape);
}

Tensor pull_back_scatter(Node& node, std::size_t input, const Tensor& t) {
  const Tensor indices = handle_to(*node.inputs[1]);
  const auto lookup = graph::Lookup::decode(node.primitive.attributes);
  const bool is_base = input == 0;
  if (node.primitive.fn == Fn::add) return is_base ? t : gather(t, indices, lookup);
  if (node.primitive.fn != Fn::copy) {
    const Winners winners(node);
    const Tensor share = t / winners.count;
    return is_base ? where(winners.first, share, 0)
                   : where(winners.slices, gather(share, indices, lookup), 0);
  }
  if (is_base)
    return scatter(Fn::copy, t, indices, zeros(node.inputs[2]->shape, t.dtype()), lookup);
  const Tensor slices = gather(t, indices, lookup);
  return indices.size() == 1 ? slices
                             : where(is_last_written(indices, lookup, t.shape()), slices, 0);
}

}  // namespace

Tensor pull_back_input(Node& node, std::size_t input, const Tensor& t, const Tensor& total) {
  const Node& x = *node.inputs[input];
  const auto part = [&] {
    return View::decode(node.primitive.attributes, node.inputs[0]->shape.size());
  };
  switch (node.primitive.op) {
    case Op::map: {
      const Fn fn = node.primitive.fn;
      if (fn == Fn::real || fn == Fn::imag) return added_to_part(fn, t, total);
      if (fn == Fn::complex) return plus(total, input == 0 ? real(t) : imag(t));
      const Tensor product = times_partial(node, input, t);
      if (!product.has_value()) return total;
      return total.has_value() ? total + convert(product, x.dtype) : convert(product, x.dtype);
    }
    case Op::view: return pull_back_view(part(), x.shape, t, total);
    case Op::reshape: return plus(total, detail::reshape(t, x.shape));
    case Op::update:
      if (input == 1) return plus(total, view(t, part(), x.shape));
      if (node.primitive.fn == Fn::add) return plus(total, t);
      return plus(total, update(t, part(), zeros(node.inputs[1]->shape, t.dtype())));
    case Op::gather: return pull_back_gather(node, t, total);
    case Op::scatter: return plus(total, pull_back_scatter(node, input, t));
    case Op::argsort: return plus(total, put_along_axis(zeros_like(t), sorted_from(node), t, -1));
    case Op::reduce: return plus(total, pull_back_reduce(node, t));
    case Op::contract: return plus(total, pull_back_contract(node, input, t));
    case Op::parameter:
    case Op::constant:
    case Op::iota:
    case Op::check:
    case Op::scan:
    case Op::custom:
    case Op::composite:
    case Op::observe:
    case Op::result: break;
  }
  fail_internally("the node has a rule for one input", __FILE__, __LINE__);
}

}  // namespace jiffy::detail
