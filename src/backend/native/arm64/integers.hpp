#pragma once

#include "backend/native/arm64/frame.hpp"

namespace jiffy::native::arm64 {

/// Encodes the instructions on words.
class Integers {
 public:
  Integers(const Code& code, Frame& frame, MacroAssembler& out)
      : code_(code), frame_(frame), out_(out) {}

  void compute(const VectorInstruction& instruction);
  void load(const VectorInstruction& instruction);
  void store(const VectorInstruction& instruction);

  /// The word's own register, or else `scratch` with the word in it.
  XRegister in_register(const Word& value, const XRegister& scratch);
  /// Sets the flags, and returns the test of them.
  vixl::aarch64::Condition test(const Condition& condition);

 private:
  /// It may use `stack_cursor()`.
  vixl::aarch64::Operand operand_of(const Word& value);
  XRegister target_of(Cursor cursor) const { return frame_.register_of(cursor).value_or(word()); }

  const Code& code_;
  Frame& frame_;
  MacroAssembler& out_;
};

}  // namespace jiffy::native::arm64
