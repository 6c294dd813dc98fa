#include "tensor/promote.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "graph/scalar.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

int kind_of(DType dtype) { return traits_of(dtype).kind; }

DType promote_strong(const char* operation, DType a, DType b) {
  if (is_complex(a) || is_complex(b)) return std::max(complex_dtype(a), complex_dtype(b));
  if (kind_of(a) != kind_of(b)) return kind_of(a) > kind_of(b) ? a : b;
  if (is_half(a) && is_half(b) && a != b) return float32;
  if (is_signed_integer(a) == is_signed_integer(b)) return size_of(a) > size_of(b) ? a : b;
  const auto [with_sign, without] = is_signed_integer(a) ? std::pair(a, b) : std::pair(b, a);
  for (const DType wide : {int16, int32, int64}) {
    if (size_of(wide) > size_of(without) && size_of(wide) >= size_of(with_sign)) return wide;
  }
  fail(Error::Kind::type, "{}: no dtype holds both {} and {}; convert one with astype", operation,
       a, b);
}

/// The work fails if the number does not fit.
Tensor narrowed_at_run_time(const Tensor& number, DType dtype) {
  using graph::Fn;
  const Tensor zero = make_literal(0, {}, int64);
  const Tensor narrow = convert(number, dtype);
  const Tensor fits = dtype == uint64 ? map(Fn::less_equal, {zero, number}, bool_)
                                      : map(Fn::equal, {convert(narrow, int64), number}, bool_);
  return unless_culprit(
      narrow, map(Fn::select, {fits, zero, number}, int64), Error::Kind::overflow,
      text("the number {{}} does not fit in {}; convert the tensor with astype", dtype));
}

}  // namespace

Type promote(const char* operation, Type a, Type b) {
  if (a.weak == b.weak) return {promote_strong(operation, a.dtype, b.dtype), a.weak};
  const auto [number, tensor] = a.weak ? std::pair(a, b) : std::pair(b, a);
  if (kind_of(number.dtype) <= kind_of(tensor.dtype)) return {tensor.dtype, false};
  return {is_complex(number.dtype) ? complex_dtype(tensor.dtype) : settle(number), false};
}

DType settle(Type type) {
  if (!type.weak || !is_inexact(type.dtype)) return type.dtype;
  return is_complex(type.dtype) ? complex64 : float32;
}

void check_fits(const char* operation, std::int64_t number, DType dtype) {
  if (!is_integer(dtype)) return;
  const Bits narrowed = graph::convert_bits(to_bits(number), int64, dtype);
  if (narrowed != to_bits(number) || (number < 0 && is_unsigned_integer(dtype))) {
    fail(Error::Kind::overflow,
         "{}: the number {} does not fit in {}; convert the tensor with astype", operation, number,
         dtype);
  }
}

Tensor unless_culprit(const Tensor& x, const Tensor& culprit, Error::Kind kind,
                      std::string message) {
  const graph::Check check{.kind = kind, .message = std::move(message)};
  if (!node_of(x).weak || node_of(culprit).trace != 0) return after_check(x, culprit, check);
  runtime::checked_index(culprit.item<std::int64_t>(), check);
  return x;
}

Tensor cast(const char* operation, const Tensor& x, DType dtype) {
  const Node& node = node_of(x);
  if (is_complex(node.dtype)) check_keeps_parts(operation, node.dtype, dtype);
  if (!node.weak || node.dtype != int64 || !is_integer(dtype) || dtype == int64)
    return convert(x, dtype);
  if (node.trace != 0) return narrowed_at_run_time(x, dtype);
  check_fits(operation, x.item<std::int64_t>(), dtype);
  return convert(x, dtype);
}

Tensor cast(const char* operation, const Tensor& x, Type type) {
  return type_of(x) == type ? x : weak_if(type.weak, cast(operation, x, type.dtype));
}

Tensor strong(const Tensor& x) { return convert(x, settle(type_of(x))); }

Tensor conform(const char* what, const Tensor& next, const Tensor& last) {
  const Type type = type_of(next);
  if (type_of(last).weak && next.ndim() == 0) {
    return type.weak ? cast(what, next, promote(what, type, type_of(last))) : next;
  }
  const bool adapts = type.weak && kind_of(type.dtype) <= kind_of(last.dtype());
  if (next.shape() != last.shape() || (type.dtype != last.dtype() && !adapts)) {
    fail(Error::Kind::type, "{} changes from {}{} to {}{}; it must keep its shape and dtype", what,
         last.dtype(), last.shape(), next.dtype(), next.shape());
  }
  return cast(what, next, last.dtype());
}

}  // namespace jiffy::detail
