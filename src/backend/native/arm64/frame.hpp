#pragma once

#include <aarch64/macro-assembler-aarch64.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>

#include "backend/native/vector_code.hpp"

namespace jiffy::native::arm64 {

using vixl::aarch64::MacroAssembler;
using vixl::aarch64::MemOperand;
using vixl::aarch64::VRegister;
using vixl::aarch64::XRegister;

inline constexpr std::int64_t kVectorBytes = 16;

// VIXL's registers cannot be `constexpr`, and a program may compile before `main`. So they are made
// by functions here, and its own constants, such as `sp`, are not used.

/// The allocator's share of the vector registers. The last two hold nothing between instructions.
inline constexpr int kAllocatedVectors = 30;
inline VRegister scratch() { return VRegister(31, 128); }
inline VRegister other_scratch() { return VRegister(30, 128); }
/// Likewise, two general registers. `Frame::address` may overwrite the second.
inline XRegister word() { return XRegister(12); }
inline XRegister stack_cursor() { return XRegister(13); }

/// The low bytes of a vector register, as one number or as lanes of a size.
inline VRegister scalar(const VRegister& reg, std::int64_t bytes) {
  return VRegister(static_cast<int>(reg.GetCode()), static_cast<int>(8 * bytes));
}
inline VRegister lanes(const VRegister& reg, std::int64_t lane_bytes,
                       std::int64_t bytes = kVectorBytes) {
  return VRegister(static_cast<int>(reg.GetCode()), static_cast<int>(8 * bytes),
                   static_cast<int>(bytes / lane_bytes));
}

/// A kernel's stack frame and general registers, under the AAPCS64 calling convention.
///
/// The busiest cursors live in x0 to x11, and the rest on the stack, from where they pass through
/// x13. An innermost loop counts in x14, and any other on the stack. x15 points at the constants.
/// VIXL takes x16 and x17 for numbers that do not fit an instruction.
class Frame {
 public:
  Frame(const Code& code, MacroAssembler& out);

  /// The register that the allocator knows by this number.
  VRegister vector(int reg);

  /// Valid until the next call, because it may go through a scratch register.
  MemOperand address(std::size_t cursor, std::int64_t offset);
  /// A cursor that has no register lies in its slot.
  std::optional<XRegister> register_of(std::size_t cursor) const;
  static MemOperand cursor_slot(std::size_t cursor);
  void set_cursor(std::size_t cursor, const XRegister& address);
  MemOperand spill_slot(int slot) const;
  static MemOperand constant(std::int32_t position);
  /// Where a helper's operands go.
  static MemOperand helper_vector(std::size_t position);

  void begin_loop(const VectorLoop& loop);
  void end_loop(const VectorLoop& loop);

  /// Calls a function of helper.hpp's form, with `word()` as its last argument. No register changes
  /// but the scratch ones.
  void call_helper(std::uintptr_t helper, graph::ScalarFunction function, int count,
                   std::int64_t lane_bytes);
  /// Likewise calls `serve_procedure`.
  void call_host();
  /// Calls the kernel that is entered so many bytes before the constants, with its arguments in
  /// `word()`. It keeps these cursors, and no vector.
  void call_kernel(std::int64_t distance, std::span<const Cursor> cursors);

  void leave(int spill_slots);
  /// Comes after `leave`, once the frame's size is known. Its code is to be moved ahead of the
  /// rest, directly behind the constants.
  void enter();

 private:
  static constexpr int kOnStack = -1;

  MemOperand counter_slot() const;
  vixl::aarch64::CPURegList preserved() const;
  void advance(std::size_t cursor, std::int64_t bytes);
  void write_helper_routine();

  const Code& code_;
  MacroAssembler& out_;
  /// For each cursor: its register's number, or kOnStack.
  SmallVector<int, 32> registers_;
  std::deque<vixl::aarch64::Label> loop_heads_;
  vixl::aarch64::Label helper_routine_;
  std::int64_t counters_at_;
  std::int64_t spills_at_;
  std::int64_t size_ = 0;
  int vectors_used_ = 0;
  bool calls_helpers_ = false;
};

}  // namespace jiffy::native::arm64
