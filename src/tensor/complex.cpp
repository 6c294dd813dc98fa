#include "tensor/complex.hpp"

#include <array>
#include <utility>

#include "base/fail.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;

Tensor part_of(const Tensor& z, std::size_t which) {
  Node& node = node_of(z);
  const DType dtype = real_dtype(node.dtype);
  if (node.is_literal())
    return make_literal(literal_part(node, which), node.shape, dtype, node.weak);
  if (node.is_plain()) {
    Value value = node.value;
    value.data += which * size_of(dtype);
    for (std::int64_t& stride : value.strides) stride *= 2;
    return make_ready(std::move(value), node.shape, dtype, node.weak);
  }
  if (node.primitive.fn == Fn::complex) {
    Trace::check_not_leaked(node);
    const auto lock = lock_edges();
    if (!node.inputs.empty() && node.inputs[which]->weak == node.weak)
      return handle_to(*node.inputs[which]);
  }
  return record({.op = graph::Op::map, .fn = which == 0 ? Fn::real : Fn::imag}, {&z, 1}, node.shape,
                dtype, node.weak);
}

/// A real tensor's imaginary part has no value.
Parts parts_or_real(const Tensor& x) { return is_complex(x.dtype()) ? parts_of(x) : Parts{x, {}}; }

/// The complex form of a real product, such as `multiply` or a contraction.
template <class Product>
Tensor complex_product(const Tensor& a, const Tensor& b, bool weak, Product times) {
  const Parts x = parts_or_real(a);
  const Parts y = parts_or_real(b);
  const Tensor real = times(x.real, y.real);
  if (!x.imag.has_value()) return from_parts({real, times(x.real, y.imag)});
  if (!y.imag.has_value()) return from_parts({real, times(x.imag, y.real)});
  return from_parts(
      {map(Fn::subtract, {real, times(x.imag, y.imag)}, real.dtype(), weak),
       map(Fn::add, {times(x.real, y.imag), times(x.imag, y.real)}, real.dtype(), weak)});
}

}  // namespace

Tensor real_part(const Tensor& z) { return part_of(z, 0); }
Tensor imaginary_part(const Tensor& z) { return part_of(z, 1); }

Tensor from_parts(const Parts& parts) {
  const Node& real = node_of(parts.real);
  const Node& imag = node_of(parts.imag);
  const DType dtype = complex_dtype(real.dtype);
  JIFFY_ENSURE(real.dtype == imag.dtype && real.weak == imag.weak);
  if (!real.is_literal() || !imag.is_literal()) {
    return record({.op = graph::Op::map, .fn = Fn::complex}, std::array{parts.real, parts.imag},
                  real.shape, dtype, real.weak);
  }
  Tensor z = make_literal(real.value.literal, real.shape, dtype, real.weak);
  store_bits(node_of(z).value.literal_bytes() + size_of(imag.dtype), imag.value.literal,
             imag.dtype);
  return z;
}

Bits literal_part(const Node& literal, std::size_t which) {
  if (literal.dtype == complex128) return which == 0 ? literal.value.literal : literal.value.rest;
  return static_cast<std::uint32_t>(literal.value.literal >> 32 * which);
}

DType operand_dtype(const Tensor& x, DType common) {
  return is_complex(x.dtype()) ? common : real_dtype(common);
}

Tensor map_complex(Fn fn, const Tensor& a, const Tensor& b, bool weak) {
  const DType dtype = real_dtype(a.dtype());
  const auto apply = [&](const Tensor& x, const Tensor& y) { return map(fn, {x, y}, dtype, weak); };
  if (fn == Fn::multiply) return complex_product(a, b, weak, apply);
  const Parts x = parts_or_real(a);
  const Parts y = parts_or_real(b);
  if (fn == Fn::equal || fn == Fn::not_equal) {
    const auto or_zero = [&](const Tensor& part) {
      return part.has_value() ? part : make_literal(0, a.shape(), dtype, weak);
    };
    return map(
        fn == Fn::equal ? Fn::bit_and : Fn::bit_or,
        {map(fn, {x.real, y.real}, bool_), map(fn, {or_zero(x.imag), or_zero(y.imag)}, bool_)},
        bool_);
  }
  if (fn != Fn::add && fn != Fn::subtract)
    fail_as_complex(graph::traits(fn).name, complex_dtype(dtype));
  const Tensor real = apply(x.real, y.real);
  if (!y.imag.has_value()) return from_parts({real, x.imag});
  if (x.imag.has_value()) return from_parts({real, apply(x.imag, y.imag)});
  return from_parts({real, fn == Fn::add ? y.imag : map(Fn::negate, {y.imag}, dtype, weak)});
}

Tensor convert_complex(const Tensor& x, DType dtype) {
  check_keeps_parts("astype", x.dtype(), dtype);
  const auto [real, imag] = parts_or_real(x);
  if (dtype == bool_) return map(Fn::bit_or, {convert(real, bool_), convert(imag, bool_)}, bool_);
  const DType part = real_dtype(dtype);
  return from_parts({convert(real, part),
                     imag.has_value() ? convert(imag, part) : make_literal(0, x.shape(), part)});
}

Tensor contract_complex(const Tensor& a, const Tensor& b, Dims labels, std::size_t rank) {
  return complex_product(
      a, b, false, [&](const Tensor& x, const Tensor& y) { return contract(x, y, labels, rank); });
}

void fail_as_complex(const char* operation, DType dtype) {
  fail(Error::Kind::type, "{}: not defined for {}; take real, imag or abs of it first", operation,
       dtype);
}

void check_keeps_parts(const char* operation, DType from, DType to) {
  if (!is_complex(from) || is_complex(to) || to == bool_) return;
  fail(Error::Kind::type,
       "{}: converting {} to {} would drop the imaginary part; take real, imag or abs of it first",
       operation, from, to);
}

}  // namespace jiffy::detail
