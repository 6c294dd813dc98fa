#include "backend/native/x86/opmasks.hpp"

#include <algorithm>

#include "backend/native/x86/transfer.hpp"

namespace jiffy::native::x86 {
namespace {

bool takes_opmask(VectorOp op, std::size_t operand) {
  if (op == VectorOp::patch) return operand == 2;
  return operand == 0 &&
         (op == VectorOp::select || op == VectorOp::bit_and || op == VectorOp::and_not ||
          op == VectorOp::to_word || op == VectorOp::loop_begin || op == VectorOp::loop_end);
}

bool ends_stretch(VectorOp op) {
  return op == VectorOp::call || op == VectorOp::patch || op == VectorOp::loop_begin ||
         op == VectorOp::loop_end || op == VectorOp::launch || op == VectorOp::poll ||
         op == VectorOp::delegate;
}

}  // namespace

Opmasks::Opmasks(const Code& code, Xbyak::CodeGenerator& out) : code_(code), out_(out) {
  for (const VectorInstruction& instruction : code.instructions) {
    if (code.moves_in_pieces(instruction) && Transfer::wants_mask(instruction, code) &&
        !prefix(instruction.count) && kFirst + prefixes_.size() < kEnd) {
      prefixes_.push_back(instruction.count);
    }
  }
}

void Opmasks::find_uses() {
  states_.resize(code_.values.size());
  std::uint32_t stretch = 0;
  for (std::uint32_t at = 0; at < code_.instructions.size(); ++at) {
    const VectorInstruction& instruction = code_.instructions[at];
    for (std::size_t operand = 0; operand < 3 && instruction.operands[operand] != kNoValue;
         ++operand) {
      State& state = states_[instruction.operands[operand]];
      state.last_use = at;
      state.must_be_vector |= state.stretch != stretch || !takes_opmask(instruction.op, operand);
    }
    if (instruction.result != kNoValue) states_[instruction.result].stretch = stretch;
    if (ends_stretch(instruction.op)) ++stretch;
  }
}

void Opmasks::set_prefixes() {
  for (const int count : prefixes_) {
    out_.mov(eax, (1U << count) - 1);
    out_.kmovw(*prefix(count), eax);
  }
}

std::optional<Xbyak::Opmask> Opmasks::prefix(int count) const {
  const int* found = std::ranges::find(prefixes_, count);
  if (found == prefixes_.end()) return std::nullopt;
  return Xbyak::Opmask(static_cast<int>(kFirst) + static_cast<int>(found - prefixes_.begin()));
}

std::optional<Xbyak::Opmask> Opmasks::keep(std::size_t position) {
  if (states_.empty()) find_uses();
  const Value mask = code_.instructions[position].result;
  State& state = states_[mask];
  if (state.must_be_vector) return std::nullopt;
  for (std::size_t reg = kFirst + prefixes_.size(); reg < kEnd && state.reg == 0; ++reg) {
    if (busy_until_[reg] > position) continue;
    busy_until_[reg] = state.last_use;
    state.reg = static_cast<std::uint8_t>(reg);
  }
  return find(mask);
}

std::optional<Xbyak::Opmask> Opmasks::find(Value value) const {
  if (states_.empty() || states_[value].reg == 0) return std::nullopt;
  return Xbyak::Opmask(states_[value].reg);
}

}  // namespace jiffy::native::x86
