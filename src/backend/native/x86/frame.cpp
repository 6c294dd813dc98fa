#include "backend/native/x86/frame.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <utility>

#include "backend/native/helper.hpp"
#include "schedule/program.hpp"

namespace jiffy::native::x86 {
namespace {

using Xbyak::Operand;
using Xbyak::Reg64;

constexpr std::size_t kHelperBytes = 3 * kMaxVectorBytes;

/// In the order that they are handed out. The first six need no saving.
constexpr std::array<int, 11> kCursorRegisters = {
    Operand::RDX, Operand::RDI, Operand::R8,  Operand::R9,  Operand::R10, Operand::RSI,
    Operand::RBX, Operand::R12, Operand::R13, Operand::R14, Operand::R15};
constexpr std::size_t kCallerSaved = 6;

bool fits_32_bits(std::int64_t number) { return std::in_range<std::int32_t>(number); }

}  // namespace

Frame::Frame(const Code& code, Xbyak::CodeGenerator& out)
    : out_(out), vector_bytes_(code.vector_bytes), argument_count_(code.argument_count) {
  registers_.resize(code.cursor_count, kOnStack);
  const auto takes_rdx = [](const WordInstruction& each) {
    return each.op == WordOp::high_product || each.op == WordOp::divide;
  };
  const std::size_t first = std::ranges::any_of(code.words, takes_rdx) ? 1 : 0;
  for (std::size_t rank = 0;
       const std::size_t cursor : code.busiest_cursors(kCursorRegisters.size() - first)) {
    // Code that calls kernels starts with those that a call keeps.
    const std::size_t at = code.calls.empty() ? first + rank++ : kCursorRegisters.size() - ++rank;
    registers_[cursor] = kCursorRegisters[at];
    if (at >= kCallerSaved) preserved_.push_back(registers_[cursor]);
  }
  counters_at_ = kHelperBytes + 8 * code.cursor_count;
  spills_at_ = (counters_at_ + 8 * (code.loop_depth() + 1) + vector_bytes_ - 1) / vector_bytes_ *
               vector_bytes_;
}

std::optional<Reg64> Frame::register_of(std::size_t cursor) const {
  return registers_[cursor] == kOnStack ? std::nullopt : std::optional(Reg64(registers_[cursor]));
}

Xbyak::Address Frame::cursor_slot(std::size_t cursor) {
  return qword[rsp + kHelperBytes + 8 * cursor];
}

Xbyak::Address Frame::counter_slot() const {
  return qword[rsp + counters_at_ + 8 * loop_heads_.size()];
}

Xbyak::RegExp Frame::spill_slot(int slot) const {
  return rsp + spills_at_ + static_cast<std::size_t>(slot) * vector_bytes_;
}

Xbyak::RegExp Frame::helper_vector(std::size_t position) {
  return rsp + position * kMaxVectorBytes;
}

/// With the slots in r11 and the arguments in rcx.
void Frame::load_cursor(std::size_t cursor) {
  using schedule::Address;
  const Reg64 reg = registers_[cursor] == kOnStack ? rax : Reg64(registers_[cursor]);
  const Xbyak::RegExp argument = rcx + cursor * sizeof(Address);
  out_.mov(reg, qword[argument + offsetof(Address, slot)]);
  out_.mov(reg, qword[r11 + reg * 8]);
  out_.add(reg, qword[argument + offsetof(Address, offset)]);
  if (registers_[cursor] == kOnStack) out_.mov(cursor_slot(cursor), reg);
}

void Frame::enter() {
  for (const int reg : preserved_) out_.push(Reg64(reg));
  out_.push(rbp);
  out_.mov(rbp, rsp);
  out_.and_(rsp, -static_cast<std::uint32_t>(vector_bytes_));
  out_.sub(rsp, 0x10000);  // Any size that takes the 32-bit form: `leave` fills it in.
  size_patch_ = out_.getSize() - 4;
  out_.mov(r11, rdi);
  out_.mov(rcx, rsi);
  for (std::size_t cursor = 0; cursor < argument_count_; ++cursor) load_cursor(cursor);
}

void Frame::leave(int spill_slots) {
  out_.rewrite(size_patch_, spills_at_ + static_cast<std::size_t>(spill_slots) * vector_bytes_, 4);
  out_.vzeroupper();
  out_.mov(rsp, rbp);
  out_.pop(rbp);
  for (std::size_t at = preserved_.size(); at-- > 0;) out_.pop(Reg64(preserved_[at]));
  out_.ret();
}

Xbyak::RegExp Frame::address(std::size_t cursor, std::int64_t offset) {
  const Reg64 base = registers_[cursor] == kOnStack ? rax : Reg64(registers_[cursor]);
  if (registers_[cursor] == kOnStack) out_.mov(rax, cursor_slot(cursor));
  if (fits_32_bits(offset)) return base + static_cast<std::size_t>(offset);
  out_.mov(r11, static_cast<std::uint64_t>(offset));
  return base + r11;
}

void Frame::advance(std::size_t cursor, std::int64_t bytes) {
  const auto add_to = [&](const Operand& place) {
    if (fits_32_bits(bytes)) {
      out_.add(place, static_cast<std::uint32_t>(bytes));
    } else {
      out_.mov(rax, static_cast<std::uint64_t>(bytes));
      out_.add(place, rax);
    }
  };
  if (registers_[cursor] == kOnStack) {
    add_to(cursor_slot(cursor));
  } else {
    add_to(Reg64(registers_[cursor]));
  }
}

void Frame::begin_loop(const VectorLoop& loop) {
  out_.mov(loop.is_innermost ? rcx : rax, static_cast<std::uint64_t>(loop.trips));
  if (!loop.is_innermost) out_.mov(counter_slot(), rax);
  loop_heads_.push_back(out_.getCurr());
}

void Frame::end_loop(const VectorLoop& loop) {
  const std::uint8_t* head = loop_heads_.back();
  loop_heads_.pop_back();
  for (const auto& [cursor, bytes] : loop.advances) advance(cursor, bytes);
  if (loop.is_innermost) {
    out_.dec(rcx);
  } else {
    out_.dec(counter_slot());
  }
  out_.jnz(head);
  for (const auto& [cursor, bytes] : loop.advances) advance(cursor, -bytes * loop.trips);
}

bool Frame::is_clobbered(std::size_t cursor) const {
  const int reg = registers_[cursor];
  return reg != kOnStack && std::ranges::find(preserved_, reg) == preserved_.end();
}

void Frame::call_helper(graph::ScalarFunction function, int count, Lane operand, Lane result) {
  auto all = SmallVector<std::size_t, 32>::filled(registers_.size(), 0);
  std::iota(all.begin(), all.end(), 0);
  keeping_cursors(all, [&] {
    out_.vzeroupper();
    out_.lea(rdi, ptr[helper_vector(0)]);
    out_.mov(rsi, reinterpret_cast<std::uintptr_t>(function));
    out_.mov(edx, static_cast<std::uint32_t>(count));
    out_.mov(ecx, static_cast<std::uint32_t>(bytes_of(operand)));
    out_.mov(r8d, static_cast<std::uint32_t>(bytes_of(result)));
    out_.mov(rax, reinterpret_cast<std::uintptr_t>(&call_on_lanes));
    out_.call(rax);
  });
}

void Frame::write_saving_routine(int vector_registers, std::uintptr_t helper) {
  // With the return address, these keep the stack aligned for any vector.
  const std::array general = {rcx, rdx, rsi, rdi, r8, r9, r10};
  const auto saved = [&](int reg) {
    return ptr[rsp + static_cast<std::size_t>(reg) * vector_bytes_];
  };
  const auto room =
      static_cast<std::uint32_t>(static_cast<std::size_t>(vector_registers) * vector_bytes_);
  for (const Reg64& reg : general) out_.push(reg);
  out_.lea(rdi, ptr[helper_vector(0) + 8 * (general.size() + 1)]);
  out_.sub(rsp, room);
  for (int reg = 0; reg < vector_registers; ++reg)
    out_.vmovaps(saved(reg), sized(reg, vector_bytes_));
  out_.vzeroupper();
  out_.mov(rsi, r11);
  out_.movzx(edx, al);
  out_.movzx(ecx, ah);
  out_.shr(eax, 16);
  out_.mov(r8d, eax);
  out_.mov(rax, helper);
  out_.call(rax);
  for (int reg = 0; reg < vector_registers; ++reg)
    out_.vmovaps(sized(reg, vector_bytes_), saved(reg));
  out_.add(rsp, room);
  for (std::size_t at = general.size(); at-- > 0;) out_.pop(general[at]);
  out_.ret();
}

}  // namespace jiffy::native::x86
