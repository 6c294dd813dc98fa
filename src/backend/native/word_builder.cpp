#include "backend/native/word_builder.hpp"

#include <bit>

#include "base/fail.hpp"

namespace jiffy::native {

using graph::Fn;

bool WordBuilder::builds(Fn fn, DType operand, DType result, std::optional<Bits> second) {
  const auto is_whole = [](DType dtype) { return dtype == bool_ || is_integer(dtype); };
  if (!is_whole(operand) || !is_whole(result) || fn == Fn::pow || fn == Fn::threefry) return false;
  const bool shifts = fn == Fn::shift_left || fn == Fn::shift_right;
  return !shifts || (second && *second < 8 * size_of(operand));
}

Condition WordBuilder::compare(Fn fn, DType operand, Word a, Word b) {
  const Relation less = operand == uint64 ? Relation::below : Relation::less;
  if (fn == Fn::less) return {less, a, b};
  if (fn == Fn::less_equal) return Condition{less, b, a}.negated();
  return {fn == Fn::equal ? Relation::equal : Relation::not_equal, a, b};
}

Word WordBuilder::append(Cursor cursor, const WordInstruction& instruction, DType dtype) {
  code_.instructions.push_back({.op = VectorOp::on_words,
                                .memory = dtype,
                                .cursor = cursor,
                                .offset = std::ssize(code_.words)});
  code_.words.push_back(instruction);
  return {cursor};
}

Word WordBuilder::choose(const Condition& condition, Word yes, Word no) {
  return append(new_cursor(), {WordOp::choose, yes, no, condition});
}

Word WordBuilder::wrap(Word word, DType dtype) {
  return size_of(dtype) == 8 ? word : append(new_cursor(), {WordOp::extend, word}, dtype);
}

// A negative `a` is `~n` for some n that is not, and `~n // b = ~(n // b)`. An n of 63 bits times
// the divisor's rounded inverse, of 64, is exact: see Granlund and Montgomery (1994).
Word WordBuilder::quotient_by_number(DType dtype, Word a, std::int64_t divisor) {
  const auto digits = static_cast<std::int64_t>(std::bit_width(to_bits(divisor - 1)));
  const bool has_sign = is_signed_integer(dtype);
  if (std::has_single_bit(to_bits(divisor)))
    return emit(has_sign ? WordOp::shift_right_signed : WordOp::shift_right, a, number(digits));
  if (dtype == uint64) return emit(WordOp::divide, a, number(divisor));
  const auto inverse =
      static_cast<std::int64_t>((__uint128_t{1} << (63 + digits)) / to_bits(divisor) + 1);
  const auto divided = [&](Word n) {
    return emit(WordOp::shift_right, emit(WordOp::high_product, n, number(inverse)),
                number(digits - 1));
  };
  if (!has_sign) return divided(a);
  const Word flip = sign_of(a);
  return emit(WordOp::bit_xor, divided(emit(WordOp::bit_xor, a, flip)), flip);
}

// For a divisor that is not 0. Negating both leaves the quotient alone, and the lowest number then
// stands for its size.
Word WordBuilder::quotient(DType dtype, Word a, Word b) {
  if (!is_signed_integer(dtype)) return emit(WordOp::divide, a, b);
  const Condition turns{Relation::less, b, number(0)};
  const Word turned_sign = choose({Relation::less, number(0), a}, number(-1), number(0));
  const Word flip = choose(turns, turned_sign, sign_of(a));
  const Word size = emit(WordOp::bit_xor, choose(turns, negate(a), a), flip);
  return emit(WordOp::bit_xor, emit(WordOp::divide, size, choose(turns, negate(b), b)), flip);
}

Word WordBuilder::divide(Fn fn, DType dtype, Word a, Word b) {
  const auto finished = [&](Word whole) {
    return fn == Fn::remainder ? emit(WordOp::subtract, a, emit(WordOp::multiply, whole, b))
                               : whole;
  };
  if (b.is_number() && b.number > 0) {
    if (fn == Fn::remainder && std::has_single_bit(to_bits(b.number)))
      return emit(WordOp::bit_and, a, number(b.number - 1));
    return finished(quotient_by_number(dtype, a, b.number));
  }
  const Condition is_zero{Relation::equal, b, number(0)};
  const Word result = finished(quotient(dtype, a, choose(is_zero, number(1), b)));
  return wrap(choose(is_zero, number(0), result), dtype);
}

Word WordBuilder::apply(Fn fn, DType operand, DType result, Word a, Word b) {
  const auto less = [&](Word x, Word y) { return compare(Fn::less, operand, x, y); };
  if (fn == Fn::convert || fn == Fn::bitcast) {
    if (result == bool_) return choose({Relation::not_equal, a, number(0)}, number(1), number(0));
    return operand == bool_ ? a : wrap(a, result);
  }
  if (fn == Fn::negate) return wrap(negate(a), result);
  if (fn == Fn::abs) return wrap(choose(less(a, number(0)), negate(a), a), result);
  if (fn == Fn::relu) return choose(less(a, number(0)), number(0), a);
  if (fn == Fn::bit_not) return wrap(emit(WordOp::bit_xor, a, number(-1)), result);
  if (fn == Fn::add) return wrap(emit(WordOp::add, a, b), result);
  if (fn == Fn::subtract) return wrap(emit(WordOp::subtract, a, b), result);
  if (fn == Fn::multiply) return wrap(emit(WordOp::multiply, a, b), result);
  if (fn == Fn::floor_divide || fn == Fn::remainder) return divide(fn, result, a, b);
  if (fn == Fn::maximum) return choose(less(a, b), b, a);
  if (fn == Fn::minimum) return choose(less(a, b), a, b);
  if (fn == Fn::bit_and) return emit(WordOp::bit_and, a, b);
  if (fn == Fn::bit_or) return emit(WordOp::bit_or, a, b);
  if (fn == Fn::bit_xor) return emit(WordOp::bit_xor, a, b);
  if (fn == Fn::shift_left) return wrap(emit(WordOp::shift_left, a, b), result);
  JIFFY_ENSURE(fn == Fn::shift_right);
  return emit(is_signed_integer(result) ? WordOp::shift_right_signed : WordOp::shift_right, a, b);
}

}  // namespace jiffy::native
