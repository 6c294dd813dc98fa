#pragma once

#include <cstdint>

// A *word* is a scalar integer in a general register, sign- or zero-extended to 64 bits as its
// dtype asks. A cursor is a word that holds an address, and the two share their registers.

namespace jiffy::native {

using Cursor = std::uint32_t;
inline constexpr Cursor kNoCursor = ~Cursor{0};

/// What a cursor holds, or else a number.
struct Word {
  Cursor cursor = kNoCursor;
  std::int64_t number = 0;

  bool is_number() const { return cursor == kNoCursor; }
};

/// Each is beside its negation. `less` is signed, and `below` is not.
enum class Relation : std::uint8_t { equal, not_equal, less, not_less, below, not_below };

struct Condition {
  Relation relation = Relation::equal;
  Word a = {};
  Word b = {};

  Condition negated() const {
    return {static_cast<Relation>(static_cast<unsigned>(relation) ^ 1U), a, b};
  }
};

enum class WordOp : std::uint8_t {
  copy,
  /// The first bytes of a, as an integer of the instruction's `memory` dtype.
  extend,
  add,
  subtract,
  multiply,
  /// These two are unsigned. The divisor is not 0.
  high_product,
  divide,
  bit_and,
  bit_or,
  bit_xor,
  /// By a number below 64.
  shift_left,
  shift_right,
  shift_right_signed,
  /// a if the condition holds, and otherwise b.
  choose,
};

struct WordInstruction {
  WordOp op = WordOp::copy;
  Word a = {};
  Word b = {};
  Condition condition = {};
};

}  // namespace jiffy::native
