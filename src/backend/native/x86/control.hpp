#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "backend/native/x86/integers.hpp"

namespace jiffy::native::x86 {

/// Encodes loops and branches, and the instructions by which a procedure moves its cursors, checks
/// indices and makes calls. What seldom runs goes after the end.
class Control {
 public:
  /// `origin` is where the assembler's buffer will lie among the program's code.
  Control(Assembler& assembler, std::size_t origin) : assembler_(assembler), origin_(origin) {}

  void begin_loop(const VectorInstruction& instruction);
  void end_loop(const VectorInstruction& instruction);
  /// A `fetch`, a `point` or a `publish`.
  void move_pointer(const VectorInstruction& instruction);
  void locate(const VectorInstruction& instruction);
  void launch(const VectorInstruction& instruction);
  /// A `delegate` or a `poll`.
  void call_host(const VectorInstruction& instruction);
  /// `exit` is where the code that returns starts.
  void write_slow_paths(std::size_t exit);

 private:
  /// An instruction, and where its branch ends.
  struct SlowPath {
    const VectorInstruction* instruction;
    std::size_t resume;
  };

  /// A target that takes a jump's 32-bit form. `land` then aims the jump that ends at a place here.
  const void* far_ahead() const { return assembler_.out.getCurr() + 0x10000; }
  void land(std::size_t jump_end);
  /// Puts the instruction's guard, if it has one, in the lowest bit of eax.
  bool read_guard(const VectorInstruction& instruction);
  /// Jumps ahead if the guard, which is in eax unless it is a condition, is false or else true.
  void leave_if(bool holds, const std::optional<Condition>& condition);
  Xbyak::Address host_field(std::size_t offset);
  /// Applies `emit` to an immediate, or else to rax with the number in it.
  template <class Emit>
  void with_number(std::int64_t number, Emit emit);
  void write_bad_index(const IndexCheck& check, const void* resume, const void* exit);

  Assembler& assembler_;
  Integers integers_{assembler_};
  std::size_t origin_;
  /// For each open loop, the end of the jump that skips it, or 0.
  SmallVector<std::size_t, 8> skips_;
  std::vector<SlowPath> slow_paths_;
};

}  // namespace jiffy::native::x86
