#include "backend/native/arm64/frame.hpp"

#include <algorithm>
#include <cstddef>

#include "backend/native/helper.hpp"
#include "schedule/program.hpp"

namespace jiffy::native::arm64 {
namespace {

using vixl::aarch64::CPURegister;
using vixl::aarch64::CPURegList;

constexpr std::size_t kCursorRegisters = 12;
XRegister counter() { return XRegister(14); }
XRegister constants() { return XRegister(15); }
XRegister frame_pointer() { return XRegister(29); }
XRegister return_address() { return XRegister(30); }
XRegister stack() { return XRegister(vixl::aarch64::kSPRegInternalCode); }

/// A function must keep the low halves of v8 to v15, so those are handed out last.
constexpr int kFirstPreserved = 8;
constexpr int kUnpreservedVectors = kAllocatedVectors - 8;

// The frame starts with a helper's vectors, its other arguments, and its address.
constexpr std::int64_t kHelperWordsAt = 3 * kMaxVectorBytes;
constexpr int kHelperWords = 5;
constexpr std::int64_t kCursorsAt = kHelperWordsAt + 8 * kHelperWords;

}  // namespace

Frame::Frame(const Code& code, MacroAssembler& out)
    : code_(code),
      out_(out),
      counters_at_(kCursorsAt + 8 * static_cast<std::int64_t>(code.cursor_count)),
      spills_at_(round_up(counters_at_ + 8 * static_cast<std::int64_t>(code.loop_depth() + 1),
                          kVectorBytes)) {
  registers_.resize(code.cursor_count, kOnStack);
  for (int reg = 0; const std::size_t cursor : code.busiest_cursors(kCursorRegisters)) {
    registers_[cursor] = reg++;
  }
}

VRegister Frame::vector(int reg) {
  vectors_used_ = std::max(vectors_used_, reg + 1);
  const int number = reg < kFirstPreserved       ? reg
                     : reg < kUnpreservedVectors ? reg + 8
                                                 : reg - kUnpreservedVectors + kFirstPreserved;
  return VRegister(number, 128);
}

CPURegList Frame::preserved() const {
  // In pairs, which keep the stack aligned.
  const auto count = round_up(std::max(vectors_used_ - kUnpreservedVectors, 0), 2);
  return {CPURegister::kVRegister, 64,
          ((vixl::aarch64::RegList{1} << count) - 1) << kFirstPreserved};
}

std::optional<XRegister> Frame::register_of(std::size_t cursor) const {
  return registers_[cursor] == kOnStack ? std::nullopt
                                        : std::optional(XRegister(registers_[cursor]));
}

MemOperand Frame::cursor_slot(std::size_t cursor) {
  return MemOperand(stack(), kCursorsAt + 8 * static_cast<std::int64_t>(cursor));
}

MemOperand Frame::counter_slot() const {
  return MemOperand(stack(), counters_at_ + 8 * std::ssize(loop_heads_));
}

MemOperand Frame::spill_slot(int slot) const {
  return MemOperand(stack(), spills_at_ + slot * kVectorBytes);
}

MemOperand Frame::constant(std::int32_t position) {
  return MemOperand(constants(), position * kVectorBytes);
}

MemOperand Frame::helper_vector(std::size_t position) {
  return MemOperand(stack(), static_cast<std::int64_t>(position * kMaxVectorBytes));
}

MemOperand Frame::address(std::size_t cursor, std::int64_t offset) {
  if (registers_[cursor] != kOnStack) return MemOperand(XRegister(registers_[cursor]), offset);
  out_.Ldr(stack_cursor(), cursor_slot(cursor));
  return MemOperand(stack_cursor(), offset);
}

void Frame::set_cursor(std::size_t cursor, const XRegister& address) {
  registers_[cursor] == kOnStack ? out_.Str(address, cursor_slot(cursor))
                                 : out_.Mov(XRegister(registers_[cursor]), address);
}

void Frame::advance(std::size_t cursor, std::int64_t bytes) {
  const vixl::aarch64::Register base = address(cursor, 0).GetBaseRegister();
  out_.Add(base, base, bytes);
  if (registers_[cursor] == kOnStack) out_.Str(base, cursor_slot(cursor));
}

void Frame::begin_loop(const VectorLoop& loop) {
  out_.Mov(counter(), static_cast<std::uint64_t>(loop.trips));
  vixl::aarch64::Label& head = loop_heads_.emplace_back();
  out_.Bind(&head);
  if (!loop.is_innermost) out_.Str(counter(), counter_slot());
}

void Frame::end_loop(const VectorLoop& loop) {
  for (const auto& [cursor, bytes] : loop.advances) advance(cursor, bytes);
  if (!loop.is_innermost) out_.Ldr(counter(), counter_slot());
  out_.Subs(counter(), counter(), 1);
  out_.B(&loop_heads_.back(), vixl::aarch64::ne);
  loop_heads_.pop_back();
  for (const auto& [cursor, bytes] : loop.advances) advance(cursor, -bytes * loop.trips);
}

void Frame::call_helper(std::uintptr_t helper, graph::ScalarFunction function, int count,
                        std::int64_t lane_bytes) {
  const auto put = [&](std::int64_t at, std::uint64_t value) {
    out_.Mov(word(), value);
    out_.Str(word(), MemOperand(stack(), kHelperWordsAt + 8 * at));
  };
  out_.Str(word(), MemOperand(stack(), kHelperWordsAt + 8 * 3));
  put(0, reinterpret_cast<std::uintptr_t>(function));
  put(1, static_cast<std::uint64_t>(count));
  put(2, static_cast<std::uint64_t>(lane_bytes));
  put(4, helper);
  out_.Bl(&helper_routine_);
  calls_helpers_ = true;
}

void Frame::call_host() {
  out_.Str(address(Code::kHostCursor, 0).GetBaseRegister(), MemOperand(stack(), kHelperWordsAt));
  out_.Mov(word(), reinterpret_cast<std::uintptr_t>(&serve_procedure));
  out_.Str(word(), MemOperand(stack(), kHelperWordsAt + 8 * 4));
  out_.Bl(&helper_routine_);
  calls_helpers_ = true;
}

void Frame::call_kernel(std::int64_t distance, std::span<const Cursor> cursors) {
  const auto move_kept = [&](auto move) {
    move(constants(), MemOperand(stack(), kHelperWordsAt));
    for (const Cursor cursor : cursors) {
      if (registers_[cursor] != kOnStack) move(XRegister(registers_[cursor]), cursor_slot(cursor));
    }
  };
  move_kept([&](const XRegister& reg, const MemOperand& slot) { out_.Str(reg, slot); });
  out_.Mov(XRegister(0), address(Code::kSlotsCursor, 0).GetBaseRegister());
  out_.Mov(XRegister(1), word());
  out_.Sub(word(), constants(), distance);
  out_.Blr(word());
  move_kept([&](const XRegister& reg, const MemOperand& slot) { out_.Ldr(reg, slot); });
}

void Frame::write_helper_routine() {
  CPURegList general(CPURegister::kRegister, 64, 0, constants().GetCode());
  general.Combine(frame_pointer());
  general.Combine(return_address());
  const CPURegList vectors(CPURegister::kVRegister, 128, 0, kAllocatedVectors - 1);
  out_.Bind(&helper_routine_);
  out_.PushCPURegList(general);
  out_.PushCPURegList(vectors);
  const XRegister frame(0);
  out_.Add(frame, stack(), general.GetTotalSizeInBytes() + vectors.GetTotalSizeInBytes());
  for (int at = 0; at < kHelperWords; ++at) {
    out_.Ldr(XRegister(1 + at), MemOperand(frame, kHelperWordsAt + 8 * at));
  }
  out_.Blr(XRegister(kHelperWords));
  out_.PopCPURegList(vectors);
  out_.PopCPURegList(general);
  out_.Ret(return_address());
}

void Frame::leave(int spill_slots) {
  size_ = spills_at_ + spill_slots * kVectorBytes;
  out_.Add(stack(), stack(), size_);
  out_.PopCPURegList(preserved());
  out_.Ldp(frame_pointer(), return_address(), MemOperand(stack(), 16, vixl::aarch64::PostIndex));
  out_.Ret(return_address());
  if (calls_helpers_) write_helper_routine();
}

void Frame::enter() {
  using schedule::Address;
  static_assert(offsetof(Address, slot) == 0 && offsetof(Address, offset) == 8);
  {
    const vixl::ExactAssemblyScope scope(&out_, vixl::aarch64::kInstructionSize);
    out_.adr(constants(), -std::ssize(code_.constants) * kVectorBytes);
  }
  out_.Stp(frame_pointer(), return_address(), MemOperand(stack(), -16, vixl::aarch64::PreIndex));
  out_.Mov(frame_pointer(), stack());
  out_.PushCPURegList(preserved());
  out_.Sub(stack(), stack(), size_);

  // The return address is saved, which frees its register.
  const XRegister slots = counter();
  const XRegister arguments = return_address();
  out_.Mov(slots, XRegister(0));
  out_.Mov(arguments, XRegister(1));
  for (std::size_t cursor = 0; cursor < code_.argument_count; ++cursor) {
    const bool is_on_stack = registers_[cursor] == kOnStack;
    const XRegister reg = is_on_stack ? stack_cursor() : XRegister(registers_[cursor]);
    out_.Ldp(reg, word(),
             MemOperand(arguments, static_cast<std::int64_t>(cursor * sizeof(Address))));
    out_.Ldr(reg, MemOperand(slots, reg, vixl::aarch64::LSL, 3));
    out_.Add(reg, reg, word());
    if (is_on_stack) out_.Str(reg, cursor_slot(cursor));
  }
}

}  // namespace jiffy::native::arm64
