#include "backend/native/x86/integers.hpp"

#include <array>
#include <utility>

namespace jiffy::native::x86 {

using Xbyak::CodeGenerator;
using Xbyak::Operand;
using Xbyak::Reg64;

void Integers::move(const Reg64& to, const Word& word) {
  if (word.is_number()) {
    out_.mov(to, static_cast<std::uint64_t>(word.number));
  } else if (const auto own = frame_.register_of(word.cursor); own != to) {
    own ? out_.mov(to, *own) : out_.mov(to, Frame::cursor_slot(word.cursor));
  }
}

Reg64 Integers::in_register(const Word& word, const Reg64& scratch) {
  const Reg64 reg = word.is_number() ? scratch : frame_.register_of(word.cursor).value_or(scratch);
  move(reg, word);
  return reg;
}

template <class Emit>
void Integers::with_operand(const Word& word, Emit emit) {
  if (word.is_number() && std::in_range<std::int32_t>(word.number)) {
    emit(static_cast<std::uint32_t>(word.number));
  } else if (word.is_number() || frame_.register_of(word.cursor)) {
    emit(in_register(word, r11));
  } else {
    emit(Frame::cursor_slot(word.cursor));
  }
}

void Integers::compare(const Word& a, const Word& b) {
  const Reg64 left = in_register(a, rax);
  with_operand(b, [&](const auto& right) { out_.cmp(left, right); });
}

void Integers::jump_if(Relation relation, const void* target) {
  using Jump = void (CodeGenerator::*)(const void*);
  static constexpr std::array<Jump, 6> kJumps = {&CodeGenerator::je, &CodeGenerator::jne,
                                                 &CodeGenerator::jl, &CodeGenerator::jge,
                                                 &CodeGenerator::jb, &CodeGenerator::jae};
  (out_.*kJumps[static_cast<std::size_t>(relation)])(target);
}

void Integers::extend(const Reg64& to, const Operand& from, DType dtype) {
  if (size_of(dtype) == 8) {
    out_.mov(to, from);
  } else if (size_of(dtype) == 4) {
    dtype == int32 ? out_.movsxd(to, from) : out_.mov(to.cvt32(), from);
  } else {
    is_signed_integer(dtype) ? out_.movsx(to, from) : out_.movzx(to, from);
  }
}

void Integers::combine(WordOp op, const Reg64& to, const Word& b) {
  const auto count = static_cast<int>(b.number);
  if (op == WordOp::shift_left) {
    out_.shl(to, count);
  } else if (op == WordOp::shift_right) {
    out_.shr(to, count);
  } else if (op == WordOp::shift_right_signed) {
    out_.sar(to, count);
  } else if (op == WordOp::multiply && b.is_number() && std::in_range<std::int32_t>(b.number)) {
    out_.imul(to, to, count);
  } else if (op == WordOp::multiply) {
    out_.imul(to, in_register(b, r11));
  } else if (op != WordOp::copy) {
    with_operand(b, [&](const auto& operand) {
      if (op == WordOp::add) out_.add(to, operand);
      if (op == WordOp::subtract) out_.sub(to, operand);
      if (op == WordOp::bit_and) out_.and_(to, operand);
      if (op == WordOp::bit_or) out_.or_(to, operand);
      if (op == WordOp::bit_xor) out_.xor_(to, operand);
    });
  }
}

void Integers::choose(const Reg64& to, Cursor result, const WordInstruction& instruction) {
  using Move = void (CodeGenerator::*)(const Xbyak::Reg&, const Operand&);
  static constexpr std::array<Move, 6> kMoves = {&CodeGenerator::cmove, &CodeGenerator::cmovne,
                                                 &CodeGenerator::cmovl, &CodeGenerator::cmovge,
                                                 &CodeGenerator::cmovb, &CodeGenerator::cmovae};
  auto [op, yes, no, condition] = instruction;
  if (yes.cursor == result) {
    std::swap(yes, no);
    condition = condition.negated();
  }
  compare(condition.a, condition.b);
  const Reg64 source = in_register(yes, r11);
  move(to, no);
  (out_.*kMoves[static_cast<std::size_t>(condition.relation)])(to, source);
}

void Integers::compute(const VectorInstruction& instruction) {
  const WordInstruction& word = assembler_.code.word_of(instruction);
  const Cursor result = instruction.cursor;
  frame_.set_cursor(result, [&](const Reg64& to) {
    if (word.op == WordOp::choose) {
      choose(to, result, word);
    } else if (word.op == WordOp::extend) {
      const auto bits = static_cast<int>(8 * size_of(instruction.memory));
      extend(to, in_register(word.a, rax).changeBit(bits), instruction.memory);
    } else if (word.op == WordOp::high_product || word.op == WordOp::divide) {
      move(rax, word.a);
      const Reg64 operand = in_register(word.b, r11);
      if (word.op == WordOp::divide) out_.xor_(edx, edx);
      word.op == WordOp::divide ? out_.div(operand) : out_.mul(operand);
      out_.mov(to, word.op == WordOp::divide ? rax : rdx);
    } else {
      // The result may have taken the second operand's register.
      const Reg64 total = word.b.cursor == result ? rax : to;
      move(total, word.a);
      combine(word.op, total, word.b);
      if (total != to) out_.mov(to, total);
    }
  });
}

void Integers::load(const VectorInstruction& instruction) {
  const Xbyak::AddressFrame sized(static_cast<std::uint32_t>(8 * size_of(instruction.memory)));
  const Xbyak::Address source = sized[frame_.address(instruction.base, instruction.offset)];
  frame_.set_cursor(instruction.cursor,
                    [&](const Reg64& to) { extend(to, source, instruction.memory); });
}

void Integers::store(const VectorInstruction& instruction) {
  Xbyak::RegExp place = frame_.address(instruction.base, instruction.offset);
  if (!std::in_range<std::int32_t>(instruction.offset)) {
    out_.lea(rax, ptr[place]);
    place = rax;
  }
  const auto bits = static_cast<int>(8 * size_of(instruction.memory));
  out_.mov(ptr[place], in_register({instruction.cursor}, r11).changeBit(bits));
}

void Integers::to_word(const VectorInstruction& instruction) {
  const Value value = instruction.operands[0];
  const auto mask = assembler_.has_avx512() ? assembler_.opmasks->find(value) : std::nullopt;
  frame_.set_cursor(instruction.cursor, [&](const Reg64& to) {
    mask ? out_.kmovw(to.cvt32(), *mask)
         : out_.vmovq(to, Xbyak::Xmm(assembler_.registers.read(value)));
  });
}

void Integers::from_word(const VectorInstruction& instruction) {
  const Reg64 source = in_register({instruction.cursor}, rax);
  const Xbyak::Ymm to = assembler_.write();
  const Xbyak::Xmm low(to.getIdx());
  out_.vmovq(low, source);
  is_wide(instruction.lane) ? out_.vpbroadcastq(to, low) : out_.vpbroadcastd(to, low);
}

}  // namespace jiffy::native::x86
