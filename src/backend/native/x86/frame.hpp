#pragma once

#include <xbyak/xbyak.h>

#include <cstddef>
#include <cstdint>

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
/// rcx, and any other on the stack. rax and r11 are scratch.
class Frame {
 public:
  Frame(const Code& code, Xbyak::CodeGenerator& out);

  void enter();
  void leave(int spill_slots);

  /// Valid until the next call, because it may go through the scratch registers.
  Xbyak::RegExp address(std::size_t cursor, std::int64_t offset);
  Xbyak::RegExp spill_slot(int slot) const;
  /// Where a helper's operands go.
  static Xbyak::RegExp helper_vector(std::size_t position);

  void begin_loop(const VectorLoop& loop);
  void end_loop(const VectorLoop& loop);

  /// Calls `call_on_lanes`, keeping the cursors.
  void call_helper(graph::ScalarFunction function, int count, Lane operand, Lane result);
  /// Writes a subroutine that calls `patch_lanes` and keeps the general registers, but for the
  /// scratch ones, and that many vector registers. It takes the function in r11, and in eax, from
  /// its low end, a byte for the count, one for the lanes' size, and the mask.
  void write_patch_routine(int vector_registers);

 private:
  static constexpr int kOnStack = -1;

  static Xbyak::Address cursor_slot(std::size_t cursor);
  Xbyak::Address counter_slot() const;
  void advance(std::size_t cursor, std::int64_t bytes);
  void load_cursor(std::size_t cursor);

  Xbyak::CodeGenerator& out_;
  std::size_t vector_bytes_;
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
