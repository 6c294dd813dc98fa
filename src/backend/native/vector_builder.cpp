#include "backend/native/vector_builder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/fail.hpp"

namespace jiffy::native {

using graph::Fn;
using enum VectorOp;

VectorBuilder::VectorBuilder(Code& code) : code_(code) {
  code.instructions.clear();
  code.values.clear();
  code.constants.clear();
  code.loops.clear();
  code.helpers.clear();
  code.words.clear();
  code.checks.clear();
  code.calls.clear();
}

Value VectorBuilder::emit(VectorInstruction instruction, Lane result) {
  instruction.result = static_cast<Value>(code_.values.size());
  code_.values.push_back({result});
  code_.instructions.push_back(instruction);
  return instruction.result;
}

Value VectorBuilder::emit(VectorOp op, Value a, Value b, Value c) {
  Value last = c == kNoValue ? b : c;
  if (last == kNoValue) last = a;
  return emit({.op = op, .lane = lane(last), .operands = {a, b, c}}, lane(last));
}

void VectorBuilder::assign(Value accumulator, Value value) {
  JIFFY_ENSURE(code_.instructions.back().result == value);
  code_.instructions.back().result = accumulator;
}

Value VectorBuilder::add_constant(Lane type, const Constant& bytes) {
  // An older one is repeated, or a long procedure would take quadratic time.
  constexpr std::size_t kRecent = 128;
  for (std::size_t at = std::max(constants_.size(), kRecent) - kRecent; at < constants_.size();
       ++at) {
    if (lane(constants_[at]) == type && code_.constants[at] == bytes) return constants_[at];
  }
  constants_.push_back(static_cast<Value>(code_.values.size()));
  code_.values.push_back({type, static_cast<std::int32_t>(code_.constants.size())});
  code_.constants.push_back(bytes);
  return constants_.back();
}

Value VectorBuilder::constant(Lane type, Bits first, std::int64_t step) {
  Constant bytes{};
  const auto fill = [&]<class Word>(Word word) {
    for (std::size_t at = 0; at < code_.vector_bytes;
         at += sizeof word, word += static_cast<Word>(step)) {
      std::memcpy(&bytes[at], &word, sizeof word);
    }
  };
  if (is_wide(type)) {
    fill(first);
  } else {
    fill(static_cast<std::uint32_t>(first));
  }
  return add_constant(type, bytes);
}

Value VectorBuilder::constant(DType dtype, Bits value) {
  return constant(lane_of(dtype), dtype == bool_ ? -value : value);
}

Value VectorBuilder::number(Lane type, double value) {
  return constant(type, is_wide(type) ? to_bits(value) : to_bits(static_cast<float>(value)));
}

std::optional<double> VectorBuilder::known_float(Value value) const {
  const std::int32_t at = code_.values[value].constant;
  if (at < 0) return std::nullopt;
  const Bits bits = load_bits(code_.constants[static_cast<std::size_t>(at)].data(), uint64);
  return is_wide(lane(value)) ? from_bits<double>(bits) : from_bits<float>(bits);
}

Value VectorBuilder::load(VectorInstruction instruction) {
  return from_memory(VectorOp::load, instruction);
}

Value VectorBuilder::gather(VectorInstruction instruction, Value indices) {
  instruction.operands[0] = indices;
  instruction.stride = instruction.count == 1 ? 0 : jiffy::bytes_of(instruction.memory);
  return from_memory(VectorOp::gather, instruction);
}

Value VectorBuilder::gather(VectorInstruction instruction, const VectorInstruction& indices) {
  instruction.base = indices.cursor;
  instruction.offset = indices.offset;
  instruction.stride = indices.stride;
  return from_memory(VectorOp::gather, instruction);
}

Value VectorBuilder::from_memory(VectorOp op, VectorInstruction instruction) {
  instruction.op = op;
  instruction.lane = lane_of(instruction.memory);
  const Value value = emit(instruction, instruction.lane);
  return instruction.memory == bool_ ? compare(less, zero(Lane::i32), value) : value;
}

void VectorBuilder::store(VectorInstruction instruction, Value value) {
  if (instruction.memory == bool_) {
    value = emit(bit_and, change_lane(value, Lane::i32), constant(Lane::i32, 1));
  }
  instruction.op = VectorOp::store;
  instruction.lane = lane(value);
  instruction.operands[0] = value;
  code_.instructions.push_back(instruction);
}

void VectorBuilder::prefetch(Cursor cursor, std::int64_t offset) {
  code_.instructions.push_back({.op = VectorOp::prefetch, .cursor = cursor, .offset = offset});
}

Value VectorBuilder::first_lanes(int count, Value value, Value otherwise) {
  Constant mask{};
  std::memset(mask.data(), 0xff, static_cast<std::size_t>(count * bytes_of(lane(otherwise))));
  return select(add_constant(mask_lane(lane(otherwise)), mask), value, otherwise);
}

Value VectorBuilder::permute(DType dtype, Value value, Bits pattern) {
  const Lane type = lane_of(dtype);
  value = change_lane(value, type);
  const std::size_t words = is_wide(type) ? 2 : 1;
  const std::size_t apart = (pattern & 15) * words;
  bool swaps = std::has_single_bit(apart);
  Constant indices{};
  for (std::size_t word = 0; 4 * word < code_.vector_bytes; ++word) {
    const std::size_t source = (pattern >> 4 * (word / words) & 15) * words + word % words;
    store_bits(&indices[4 * word], source, uint32);
    swaps = swaps && source == (word ^ apart);
  }
  if (swaps) {
    return emit({.op = swap,
                 .lane = type,
                 .operands = {value, kNoValue, kNoValue},
                 .stride = static_cast<std::int64_t>(4 * apart)},
                type);
  }
  return emit({.op = VectorOp::permute,
               .lane = type,
               .operands = {value, add_constant(Lane::i32, indices), kNoValue}},
              type);
}

Value VectorBuilder::blend(DType dtype, Bits lanes, Value a, Value b) {
  const Lane type = lane_of(dtype);
  const auto size = static_cast<std::size_t>(bytes_of(type));
  Constant mask{};
  for (std::size_t at = 0; at * size < code_.vector_bytes; ++at) {
    if (has_axis(lanes, at)) std::memset(&mask[at * size], 0xff, size);
  }
  a = change_lane(a, type);
  b = change_lane(b, type);
  return select(add_constant(mask_lane(type), mask), a, b);
}

Value VectorBuilder::copy_of(DType dtype, Value value) {
  return emit(copy, change_lane(value, lane_of(dtype)));
}

Value VectorBuilder::change_lane(Value value, Lane to) {
  if (lane(value) == to) return value;
  return emit(
      {.op = VectorOp::convert, .lane = lane(value), .operands = {value, kNoValue, kNoValue}}, to);
}

Value VectorBuilder::reinterpret(Value value, Lane as) {
  return emit({.op = copy, .operands = {value, kNoValue, kNoValue}}, as);
}

Value VectorBuilder::compare(VectorOp op, Value a, Value b) {
  return emit({.op = op, .lane = lane(a), .operands = {a, b, kNoValue}}, mask_lane(lane(a)));
}

Value VectorBuilder::select(Value mask, Value a, Value b) {
  a = change_lane(a, lane(b));  // Two bools may differ in width.
  mask = change_lane(mask, mask_lane(lane(b)));
  if (code_.is_zero(b)) return emit(bit_and, mask, a);
  if (code_.is_zero(a)) return emit(and_not, mask, b);
  return emit(VectorOp::select, mask, a, b);
}

Value VectorBuilder::wrap(Value value, DType dtype) {
  if (size_of(dtype) >= 4) return value;
  const Bits bits = 8 * size_of(dtype);
  if (!is_signed_integer(dtype))
    return emit(bit_and, value, constant(Lane::i32, (Bits{1} << bits) - 1));
  const Value spare = constant(Lane::i32, 32 - bits);
  return emit(shift_right_signed, emit(shift_left, value, spare), spare);
}

Value VectorBuilder::integer_less(DType dtype, Value a, Value b) {
  if (dtype != uint32 && dtype != uint64) return compare(less, a, b);
  const Value left = emit(bit_xor, a, sign_bit(lane(a)));
  return compare(less, left, emit(bit_xor, b, sign_bit(lane(b))));
}

Value VectorBuilder::wide_product(Value a, Value b) {
  const Value half = constant(Lane::i64, 32);
  const Value high_by_low = emit(multiply, emit(shift_right, a, half), b);
  const Value low_by_high = emit(multiply, a, emit(shift_right, b, half));
  const Value high = emit(shift_left, emit(add, high_by_low, low_by_high), half);
  return emit(add, high, emit(multiply, a, b));
}

// `op` gives its second operand when they are equal or either is NaN, so only a NaN in the first
// needs more work. Against a constant, the order is free unless it decides the sign of a zero.
Value VectorBuilder::float_extreme(VectorOp op, Value a, Value b) {
  const std::optional<double> first = known_float(a);
  const std::optional<double> second = known_float(b);
  if (first && !std::isnan(*first)) return emit(op, a, b);
  if (second && !std::isnan(*second) && *second != 0) return emit(op, b, a);
  const Value is_nan = compare(not_equal, a, a);
  return emit(bit_or, is_nan, emit(op, a, b));
}

std::optional<Value> VectorBuilder::on_floats(Fn fn, Value a, Value b, Value c) {
  if (fn == Fn::negate) return emit(bit_xor, a, sign_bit(lane(a)));
  if (fn == Fn::abs)
    return emit(bit_and, a, constant(lane(a), ~Bits{0} >> (65 - 8 * bytes_of(lane(a)))));
  if (fn == Fn::relu) return emit(greater_of, zero(lane(a)), a);
  if (fn == Fn::sqrt) return emit(VectorOp::sqrt, a);
  if (fn == Fn::floor) return emit(VectorOp::floor, a);
  if (fn == Fn::round) return emit(VectorOp::round, a);
  if (fn == Fn::add) return emit(add, a, b);
  if (fn == Fn::subtract) return emit(subtract, a, b);
  if (fn == Fn::multiply) return emit(multiply, a, b);
  if (fn == Fn::divide) return emit(divide, a, b);
  if (fn == Fn::fma) return emit(VectorOp::fma, a, b, c);
  if (fn == Fn::maximum) return float_extreme(greater_of, a, b);
  if (fn == Fn::minimum) return float_extreme(lesser_of, a, b);
  if (fn == Fn::equal) return compare(equal, a, b);
  if (fn == Fn::not_equal) return compare(not_equal, a, b);
  if (fn == Fn::less) return compare(less, a, b);
  if (fn == Fn::less_equal) return compare(less_equal, a, b);
  return std::nullopt;
}

std::optional<Value> VectorBuilder::on_integers(Fn fn, DType dtype, Value a, Value b) {
  const Lane type = lane(a);
  if (fn == Fn::negate) return wrap(emit(subtract, zero(type), a), dtype);
  if (fn == Fn::abs) {
    const Value negative = integer_less(dtype, a, zero(type));
    return wrap(emit(subtract, emit(bit_xor, a, negative), negative), dtype);
  }
  if (fn == Fn::relu) return on_integers(Fn::maximum, dtype, a, zero(type));
  if (fn == Fn::bit_not) return wrap(invert(a), dtype);
  if (fn == Fn::add) return wrap(emit(add, a, b), dtype);
  if (fn == Fn::subtract) return wrap(emit(subtract, a, b), dtype);
  if (fn == Fn::multiply) {
    return is_wide(type) ? wide_product(a, b) : wrap(emit(multiply, a, b), dtype);
  }
  if (fn == Fn::maximum || fn == Fn::minimum) {
    const bool greater = fn == Fn::maximum;
    if (type == Lane::i32 && dtype != uint32) return emit(greater ? greater_of : lesser_of, a, b);
    return select(integer_less(dtype, a, b), greater ? b : a, greater ? a : b);
  }
  if (fn == Fn::bit_and) return emit(bit_and, a, b);
  if (fn == Fn::bit_or) return emit(bit_or, a, b);
  if (fn == Fn::bit_xor) return emit(bit_xor, a, b);
  if (fn == Fn::shift_left) return wrap(emit(shift_left, a, b), dtype);
  if (fn == Fn::shift_right) {
    if (is_unsigned_integer(dtype)) return emit(shift_right, a, b);
    if (type == Lane::i32) return emit(shift_right_signed, a, b);
    const Value negative = compare(less, a, zero(type));
    return emit(bit_xor, emit(shift_right, emit(bit_xor, a, negative), b), negative);
  }
  if (fn == Fn::equal) return compare(equal, a, b);
  if (fn == Fn::not_equal) return invert(compare(equal, a, b));
  if (fn == Fn::less) return integer_less(dtype, a, b);
  if (fn == Fn::less_equal) return invert(integer_less(dtype, b, a));
  return std::nullopt;
}

Value VectorBuilder::on_bools(Fn fn, Value a, Value b) {
  if (fn == Fn::bit_not) return invert(a);
  a = change_lane(a, lane(b));
  if (fn == Fn::bit_and || fn == Fn::minimum) return emit(bit_and, a, b);
  if (fn == Fn::bit_or || fn == Fn::maximum) return emit(bit_or, a, b);
  JIFFY_ENSURE(fn == Fn::bit_xor || fn == Fn::not_equal || fn == Fn::equal);
  const Value differ = emit(bit_xor, a, b);
  return fn == Fn::equal ? invert(differ) : differ;
}

Value VectorBuilder::apply(Fn fn, DType operand, DType result, std::array<Value, 3> inputs,
                           int count) {
  const auto [a, b, c] = inputs;
  if (fn == Fn::select) {
    // A scalar's wide mask serves for narrow lanes as it is.
    const bool is_narrowed = count == 1 && is_wide(lane(a)) && !is_wide(lane(c));
    return select(is_narrowed ? reinterpret(a, Lane::i32) : a, b, c);
  }
  if (fn == Fn::bitcast) return wrap(reinterpret(a, lane_of(result)), result);
  std::optional<Value> value;
  if (fn == Fn::convert) {
    value = convert(operand, result, a);
  } else if (operand == bool_) {
    value = on_bools(fn, a, b);
  } else if (!is_half(operand)) {
    value = is_floating(operand) ? on_floats(fn, a, b, c) : on_integers(fn, operand, a, b);
  }
  if (value) return *value;

  const Value found = through_helper(call, graph::scalar_function(fn, operand, result), inputs,
                                     count, lane_of(result));
  return result == bool_ ? compare(less, zero(Lane::i32), found) : found;
}

Value VectorBuilder::patch(Fn fn, DType dtype, std::array<Value, 3> inputs, int count) {
  inputs[2] = change_lane(inputs[2], mask_lane(lane_of(dtype)));
  return through_helper(VectorOp::patch, graph::scalar_function(fn, dtype, dtype), inputs, count,
                        lane_of(dtype));
}

Value VectorBuilder::through_helper(VectorOp op, graph::ScalarFunction function,
                                    std::array<Value, 3> inputs, int count, Lane result) {
  code_.helpers.push_back(function);
  return emit({.op = op,
               .lane = lane(inputs[0]),
               .count = static_cast<std::uint8_t>(count),
               .operands = inputs,
               .offset = std::ssize(code_.helpers) - 1},
              result);
}

}  // namespace jiffy::native
