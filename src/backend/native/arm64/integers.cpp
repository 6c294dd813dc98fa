#include "backend/native/arm64/integers.hpp"

#include <array>

namespace jiffy::native::arm64 {

XRegister Integers::in_register(const Word& value, const XRegister& scratch) {
  if (value.is_number()) {
    out_.Mov(scratch, static_cast<std::uint64_t>(value.number));
    return scratch;
  }
  if (const auto own = frame_.register_of(value.cursor)) return *own;
  out_.Ldr(scratch, Frame::cursor_slot(value.cursor));
  return scratch;
}

vixl::aarch64::Operand Integers::operand_of(const Word& value) {
  // VIXL negates an immediate that is negative, which the lowest number does not survive.
  if (value.is_number() && value.number != INT64_MIN) return {value.number};
  return {in_register(value, stack_cursor())};
}

vixl::aarch64::Condition Integers::test(const Condition& condition) {
  using namespace vixl::aarch64;  // NOLINT(google-build-using-namespace): the tests' names.
  const XRegister left = in_register(condition.a, word());
  out_.Cmp(left, operand_of(condition.b));
  return std::array{eq, ne, lt, ge, lo, hs}[static_cast<std::size_t>(condition.relation)];
}

void Integers::compute(const VectorInstruction& instruction) {
  const WordInstruction& each = code_.word_of(instruction);
  const auto holds = each.op == WordOp::choose ? test(each.condition) : vixl::aarch64::al;
  const XRegister to = target_of(instruction.cursor);
  const XRegister a = in_register(each.a, word());
  const auto b = [&] { return in_register(each.b, stack_cursor()); };
  const auto count = static_cast<unsigned>(each.b.number);
  const auto bits = static_cast<unsigned>(8 * size_of(instruction.memory));
  switch (each.op) {
    case WordOp::copy: out_.Mov(to, a); break;
    case WordOp::extend:
      is_signed_integer(instruction.memory) ? out_.Sbfx(to, a, 0, bits) : out_.Ubfx(to, a, 0, bits);
      break;
    case WordOp::add: out_.Add(to, a, operand_of(each.b)); break;
    case WordOp::subtract: out_.Sub(to, a, operand_of(each.b)); break;
    case WordOp::multiply: out_.Mul(to, a, b()); break;
    case WordOp::high_product: out_.Umulh(to, a, b()); break;
    case WordOp::divide: out_.Udiv(to, a, b()); break;
    case WordOp::bit_and: out_.And(to, a, operand_of(each.b)); break;
    case WordOp::bit_or: out_.Orr(to, a, operand_of(each.b)); break;
    case WordOp::bit_xor: out_.Eor(to, a, operand_of(each.b)); break;
    case WordOp::shift_left: out_.Lsl(to, a, count); break;
    case WordOp::shift_right: out_.Lsr(to, a, count); break;
    case WordOp::shift_right_signed: out_.Asr(to, a, count); break;
    case WordOp::choose: out_.Csel(to, a, b(), holds); break;
  }
  frame_.set_cursor(instruction.cursor, to);
}

void Integers::load(const VectorInstruction& instruction) {
  const MemOperand source = frame_.address(instruction.base, instruction.offset);
  const XRegister to = target_of(instruction.cursor);
  const std::size_t size = size_of(instruction.memory);
  const bool has_sign = is_signed_integer(instruction.memory);
  if (size == 8) out_.Ldr(to, source);
  if (size == 4) has_sign ? out_.Ldrsw(to, source) : out_.Ldr(to.W(), source);
  if (size == 2) has_sign ? out_.Ldrsh(to, source) : out_.Ldrh(to.W(), source);
  if (size == 1) has_sign ? out_.Ldrsb(to, source) : out_.Ldrb(to.W(), source);
  frame_.set_cursor(instruction.cursor, to);
}

void Integers::store(const VectorInstruction& instruction) {
  const XRegister from = in_register({instruction.cursor}, word());
  const MemOperand place = frame_.address(instruction.base, instruction.offset);
  const std::size_t size = size_of(instruction.memory);
  if (size == 8) out_.Str(from, place);
  if (size == 4) out_.Str(from.W(), place);
  if (size == 2) out_.Strh(from.W(), place);
  if (size == 1) out_.Strb(from.W(), place);
}

}  // namespace jiffy::native::arm64
