#include "ops/elementwise/exact_integers.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "base/fail.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy::detail {
namespace {

using graph::Fn;

bool is_literal_from(std::int64_t least, const Tensor& x) {
  const Node& node = node_of(x);
  return node.is_literal() && from_bits<std::int64_t>(node.value.literal) >= least;
}

/// An integer scalar is smaller in size than 2 to this power.
int size_in_bits(const Tensor& x) {
  const Node& node = node_of(x);
  if (!node.is_literal())
    return std::min<int>(node.integer_bits, 8 * static_cast<int>(size_of(node.dtype)));
  const Bits bits = node.value.literal;
  return static_cast<int>(std::bit_width(from_bits<std::int64_t>(bits) < 0 ? -bits : bits));
}

/// The same for a result, or 64 if it may not be the true one.
int size_in_bits(Fn fn, const Tensor& a, const Tensor& b) {
  const int first = size_in_bits(a);
  const int second = size_in_bits(b);
  if (fn == Fn::add || fn == Fn::subtract) return std::max(first, second) + 1;
  if (fn == Fn::multiply) return first + second;
  if (fn == Fn::negate || fn == Fn::abs || fn == Fn::relu || fn == Fn::maximum || fn == Fn::minimum)
    return std::max(first, second);
  if (!is_literal_from(1, b)) return 64;
  if (fn == Fn::remainder) return second;
  return fn == Fn::floor_divide || fn == Fn::shift_right ? first : 64;
}

/// 1 if `result` has wrapped, and otherwise 0. Wrapping changes it by 2^64 or more, which even a
/// float64 `estimate` of the true value shows.
Tensor has_wrapped(const Tensor& result, const Tensor& estimate) {
  return convert(~(abs(estimate - convert(result, float64)) < 0x1p62), int64);
}

/// 1 for an overflow, and otherwise 0. None where there can be none.
std::optional<Tensor> overflow_of(Fn fn, const Tensor& a, const Tensor& b, const Tensor& result) {
  const auto real = [](const Tensor& x) { return convert(x, float64); };
  if (fn == Fn::negate || fn == Fn::abs) return convert(a == INT64_MIN, int64);
  if (fn == Fn::add || fn == Fn::subtract || fn == Fn::multiply || fn == Fn::pow)
    return has_wrapped(result, map(fn, {real(a), real(b)}, float64));
  if (fn == Fn::shift_left) return has_wrapped(result, real(a) * pow(2, real(minimum(b, 64))));
  if (fn == Fn::floor_divide && !is_literal_from(1, b))
    return has_wrapped(result, real(a) / real(b));
  return std::nullopt;
}

/// `result`, unless the operation does not take this second operand.
Tensor unless_refused(Fn fn, const Tensor& b, const Tensor& result) {
  if (is_literal_from(1, b)) return result;
  const char* name = graph::traits(fn).name;
  if (fn == Fn::shift_left || fn == Fn::shift_right) {
    return unless_culprit(
        result, minimum(typed(b), 0), Error::Kind::value,
        text("{}: a plain integer cannot be shifted by {{}}; shift it the other way", name));
  }
  if (fn != Fn::remainder && fn != Fn::floor_divide) return result;
  return unless_culprit(
      result, convert(b == 0, int64), Error::Kind::value,
      text("{}: a plain integer is divided by zero; test the divisor first, with cond", name));
}

}  // namespace

Tensor checked_plain_integer(Fn fn, const Tensor& a, const Tensor& b, const Tensor& result) {
  if (const int bits = size_in_bits(fn, a, b); bits < 64) {
    node_of(result).integer_bits = static_cast<std::uint8_t>(bits);
    return result;
  }
  const AuxiliaryScope auxiliary(true);
  Tensor taken = unless_refused(fn, b, result);
  const std::optional<Tensor> overflow = overflow_of(fn, a, b, taken);
  if (!overflow) return taken;
  return unless_culprit(taken, *overflow, Error::Kind::overflow,
                        text("{}: the result of these plain integers does not fit in {}; write one "
                             "as a fraction, or make it a tensor with asarray if it should wrap",
                             graph::traits(fn).name, result.dtype()));
}

void assume_between(const Tensor& counter, const Tensor& lower, const Tensor& upper) {
  node_of(counter).integer_bits =
      static_cast<std::uint8_t>(std::max(size_in_bits(lower), size_in_bits(upper)));
}

Tensor checked_integer_power(const Tensor& base, const Tensor& exponent, const Tensor& result) {
  if (!is_signed_integer(result.dtype()) || !is_signed_integer(exponent.dtype()) ||
      result.size() == 0 || is_literal_from(0, exponent)) {
    return result;
  }
  const Tensor is_whole = abs(convert(base, result.dtype())) == 1;
  const Tensor powers = where(is_whole, 0, minimum(convert(exponent, int64), 0));
  return unless_culprit(result, reduce(Fn::minimum, powers, all_axes(powers.shape().size())),
                        Error::Kind::value,
                        "pow: an integer to the power {} is no integer; make the base "
                        "floating-point: 10.0 for 10, or with astype");
}

}  // namespace jiffy::detail
