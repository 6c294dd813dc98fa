#pragma once

#include <optional>

#include "backend/native/vector_code.hpp"
#include "graph/fn.hpp"

namespace jiffy::native {

/// Appends instructions on words, and builds elementwise primitives from them. Each result has a
/// cursor of its own, until `Code::share_cursors`. A bool is 0 or 1.
class WordBuilder {
 public:
  explicit WordBuilder(Code& code) : code_(code) {}

  /// Whether it can build a function. `second` is the second operand, if that is a constant.
  static bool builds(graph::Fn fn, DType operand, DType result, std::optional<Bits> second);
  static Word number(std::int64_t value) { return {kNoCursor, value}; }
  static Condition compare(graph::Fn fn, DType operand, Word a, Word b);

  Cursor new_cursor() { return static_cast<Cursor>(code_.cursor_count++); }
  void assign(Cursor cursor, Word value) { append(cursor, {WordOp::copy, value}); }
  Word emit(WordOp op, Word a, Word b = {}) { return append(new_cursor(), {op, a, b}); }
  Word choose(const Condition& condition, Word yes, Word no);
  /// For any function that it builds, but `select` and the comparisons.
  Word apply(graph::Fn fn, DType operand, DType result, Word a, Word b);
  /// The first bytes of a word, as an integer of this dtype.
  Word wrap(Word word, DType dtype);

 private:
  Word append(Cursor cursor, const WordInstruction& instruction, DType dtype = int64);
  Word negate(Word a) { return emit(WordOp::subtract, number(0), a); }
  Word sign_of(Word a) { return emit(WordOp::shift_right_signed, a, number(63)); }
  Word quotient_by_number(DType dtype, Word a, std::int64_t divisor);
  Word quotient(DType dtype, Word a, Word b);
  Word divide(graph::Fn fn, DType dtype, Word a, Word b);

  Code& code_;
};

}  // namespace jiffy::native
