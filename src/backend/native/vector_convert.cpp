// VectorBuilder's conversions between dtypes. Each gives exactly what `graph/scalar.cpp` does.

#include <cmath>

#include "backend/native/vector_builder.hpp"

namespace jiffy::native {

using enum VectorOp;

std::optional<Value> VectorBuilder::convert(DType from, DType to, Value x) {
  if (is_half(from) || is_half(to)) return std::nullopt;
  if (to == bool_) {
    if (is_floating(from)) return compare(not_equal, x, zero(lane(x)));
    return invert(compare(equal, x, zero(lane(x))));
  }
  if (from == bool_) {
    return select(x, constant(to, graph::convert_bits(1, bool_, to)), zero(lane_of(to)));
  }
  if (is_floating(from)) {
    return is_floating(to) ? change_lane(x, lane_of(to)) : float_to_integer(to, x);
  }
  if (is_floating(to)) return integer_to_float(from, lane_of(to), x);
  const Value resized = change_lane(x, lane_of(to));
  if (from == uint32 && size_of(to) == 8) {
    return emit(bit_and, resized, constant(Lane::i64, 0xffffffff));
  }
  return wrap(resized, to);
}

Value VectorBuilder::integer_to_float(DType from, Lane to, Value x) {
  if (from == uint32) {
    const Value high = change_lane(emit(shift_right, x, constant(Lane::i32, 16)), to);
    const Value low = change_lane(emit(bit_and, x, constant(Lane::i32, 0xffff)), to);
    return emit(VectorOp::fma, high, number(to, 0x1p16), low);
  }
  if (!is_wide(lane(x))) return change_lane(x, to);
  if (to == Lane::f64) return wide_integer_to_double(from, x);

  // To round only once, a number too long for a double first folds its last 11 bits into the next.
  const Value last_bits = constant(Lane::i64, 0x7ff);
  const Value carry = emit(add, emit(bit_and, x, last_bits), last_bits);
  const Value folded = emit(and_not, last_bits, emit(bit_or, x, carry));
  const Value biased = from == int64 ? emit(add, x, constant(Lane::i64, Bits{1} << 52)) : x;
  const Value excess = emit(shift_right, biased, constant(Lane::i64, 53));
  const Value exact = select(compare(equal, excess, zero(Lane::i64)), x, folded);
  return change_lane(wide_integer_to_double(from, exact), to);
}

// Each half becomes the last bits of a double with a fixed exponent, and only their sum rounds.
Value VectorBuilder::wide_integer_to_double(DType from, Value x) {
  const double high_base = from == int64 ? 0x1p84 + 0x1p63 : 0x1p84;
  const Value high_bits = emit(shift_right, x, constant(Lane::i64, 32));
  const Value high = emit(bit_xor, high_bits, number(Lane::f64, high_base));
  const Value high_part = emit(subtract, high, number(Lane::f64, high_base + 0x1p52));
  const Value low_bits = emit(bit_and, x, constant(Lane::i64, 0xffffffff));
  return emit(add, high_part, emit(bit_or, low_bits, number(Lane::f64, 0x1p52)));
}

Value VectorBuilder::float_to_integer(DType to, Value x) {
  if (size_of(to) == 8) x = change_lane(x, Lane::f64);
  const Lane type = lane(x);
  const int digits = static_cast<int>(8 * size_of(to)) - (is_signed_integer(to) ? 1 : 0);
  const double limit = std::ldexp(1, digits);
  x = emit(bit_and, compare(equal, x, x), x);
  x = emit(greater_of, x, number(type, is_signed_integer(to) ? -limit : 0));

  const bool holds_largest = digits <= (is_wide(type) ? 53 : 24);
  if (holds_largest) x = emit(lesser_of, x, number(type, limit - 1));
  Value whole = kNoValue;
  if (size_of(to) == 8) {
    whole = double_to_wide_integer(x);
  } else if (to == uint32) {
    const Value is_high = compare(less_equal, number(type, 0x1p31), x);
    const Value down = emit(bit_and, is_high, number(type, 0x1p32));
    whole = change_lane(emit(subtract, emit(VectorOp::truncate, x), down), Lane::i32);
  } else {
    whole = change_lane(x, Lane::i32);
  }
  if (holds_largest) return whole;
  const Value largest = constant(lane_of(to), ~Bits{0} >> (64 - digits));
  return select(compare(less, x, number(type, limit)), whole, largest);
}

// Adding 1.5 * 2^52 to a small whole number leaves it in the last bits.
Value VectorBuilder::double_to_wide_integer(Value x) {
  const Value shifter = number(Lane::f64, 0x1.8p52);
  const Value whole = emit(VectorOp::truncate, x);
  const Value high = emit(VectorOp::floor, emit(multiply, whole, number(Lane::f64, 0x1p-32)));
  const Value low = emit(VectorOp::fma, high, number(Lane::f64, -0x1p32), whole);
  const Value high_bits = emit(shift_left, emit(add, high, shifter), constant(Lane::i64, 32));
  const Value low_bits = emit(bit_and, emit(add, low, shifter), constant(Lane::i64, 0xffffffff));
  return emit(bit_or, high_bits, low_bits);
}

}  // namespace jiffy::native
