#pragma once

#include "backend/native/x86/assembler.hpp"

namespace jiffy::native::x86 {

/// Encodes the instructions on words.
class Integers {
 public:
  explicit Integers(Assembler& assembler) : assembler_(assembler) {}

  void compute(const VectorInstruction& instruction);
  void load(const VectorInstruction& instruction);
  void store(const VectorInstruction& instruction);
  void to_word(const VectorInstruction& instruction);
  void from_word(const VectorInstruction& instruction);

  void move(const Xbyak::Reg64& to, const Word& word);
  /// Sets the flags.
  void compare(const Word& a, const Word& b);
  /// By the flags.
  void jump_if(Relation relation, const void* target);

 private:
  /// The word's own register, or else `scratch` with the word in it.
  Xbyak::Reg64 in_register(const Word& word, const Xbyak::Reg64& scratch);
  /// Calls `emit` with an immediate, a register or a place on the stack. It may use r11.
  template <class Emit>
  void with_operand(const Word& word, Emit emit);
  void extend(const Xbyak::Reg64& to, const Xbyak::Operand& from, DType dtype);
  void combine(WordOp op, const Xbyak::Reg64& to, const Word& b);
  void choose(const Xbyak::Reg64& to, Cursor result, const WordInstruction& instruction);

  Assembler& assembler_;
  Xbyak::CodeGenerator& out_ = assembler_.out;
  Frame& frame_ = assembler_.frame;
};

}  // namespace jiffy::native::x86
