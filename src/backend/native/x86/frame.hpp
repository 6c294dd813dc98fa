#pragma once

#include <xbyak/xbyak.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "backend/native/vector_code.hpp"

namespace jiffy::native::x86 {

// NOLINTNEXTLINE(google-build-using-namespace): the names of the registers, for this folder.
using namespace Xbyak::util;

/// A vector register's first 16, 32 or 64 bytes. Xbyak takes any of them as a Ymm.
inline Xbyak::Ymm sized(int reg, std::size_t bytes) {
  using Xbyak::Operand;
  const Operand::Kind kind = bytes == 64 ? Operand::ZMM : bytes == 32 ? Operand::YMM : Operand::XMM;
  return Xbyak::Ymm(reg, kind, static_cast<int>(8 * bytes));
}

/// A kernel's stack frame and general registers, under the System V calling convention.
///
/// The busiest cursors live in registers, and the rest on the stack. An innermost loop counts in
/// rcx, and any other on the stack. rax and r11 are scratch, and so is rdx in code that divides.
class Frame {
 public:
  Frame(const Code& code, Xbyak::CodeGenerator& out);

  void enter();
  void leave(int spill_slots);

  /// Valid until the next call, because it may go through the scratch registers.
  Xbyak::RegExp address(std::size_t cursor, std::int64_t offset);
  /// A cursor that has no register lies in its slot.
  std::optional<Xbyak::Reg64> register_of(std::size_t cursor) const;
  static Xbyak::Address cursor_slot(std::size_t cursor);
  Xbyak::RegExp spill_slot(int slot) const;
  /// Where a helper's operands go.
  static Xbyak::RegExp helper_vector(std::size_t position);

  void begin_loop(const VectorLoop& loop);
  void end_loop(const VectorLoop& loop);

  /// Calls `call_on_lanes`, keeping the cursors.
  void call_helper(graph::ScalarFunction function, int count, Lane operand, Lane result);
  /// Writes a subroutine that calls a helper of `patch_lanes`' form and keeps the general
  /// registers, but for the scratch ones, and that many vector registers. It takes the second
  /// argument in r11, and in eax, from its low end, a byte for the count, one for the lanes' size,
  /// and the mask.
  void write_saving_routine(int vector_registers, std::uintptr_t helper);

  /// Calls `compute(to)`, which must leave the cursor's new address in that register.
  template <class Compute>
  void set_cursor(std::size_t cursor, Compute compute) {
    compute(registers_[cursor] == kOnStack ? rax : Xbyak::Reg64(registers_[cursor]));
    if (registers_[cursor] == kOnStack) out_.mov(cursor_slot(cursor), rax);
  }

  /// Keeps these cursors across what `call()` writes.
  template <class Cursors, class Call>
  void keeping_cursors(const Cursors& cursors, Call call) {
    for (const std::size_t cursor : cursors) {
      if (is_clobbered(cursor)) out_.mov(cursor_slot(cursor), Xbyak::Reg64(registers_[cursor]));
    }
    call();
    for (const std::size_t cursor : cursors) {
      if (is_clobbered(cursor)) out_.mov(Xbyak::Reg64(registers_[cursor]), cursor_slot(cursor));
    }
  }

 private:
  static constexpr int kOnStack = -1;

  Xbyak::Address counter_slot() const;
  void advance(std::size_t cursor, std::int64_t bytes);
  void load_cursor(std::size_t cursor);
  bool is_clobbered(std::size_t cursor) const;

  Xbyak::CodeGenerator& out_;
  std::size_t vector_bytes_;
  std::size_t argument_count_;
  /// For each cursor: its register's number, or kOnStack.
  SmallVector<int, 32> registers_;
  /// The callee-saved ones among them.
  SmallVector<int, 8> preserved_;
  SmallVector<const std::uint8_t*, 8> loop_heads_;
  std::size_t counters_at_;
  std::size_t spills_at_;
  /// Where the frame's size is encoded.
  std::size_t size_patch_ = 0;
};

}  // namespace jiffy::native::x86
