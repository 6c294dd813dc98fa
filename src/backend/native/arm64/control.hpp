#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "backend/native/arm64/integers.hpp"

namespace jiffy::native::arm64 {

/// Encodes loops and branches, and the instructions by which a procedure moves its cursors, checks
/// indices and makes calls. A guard that is in a vector comes in `word()`.
class Control {
 public:
  /// `origin` is where the code's constants lie among the program's code.
  Control(const Code& code, Frame& frame, MacroAssembler& out, std::size_t origin)
      : code_(code), frame_(frame), out_(out), origin_(origin) {}

  void begin_loop(const VectorInstruction& instruction);
  void end_loop(const VectorInstruction& instruction);
  /// A `fetch`, a `point` or a `publish`.
  void move_pointer(const VectorInstruction& instruction);
  void locate(const VectorInstruction& instruction);
  void launch(const VectorInstruction& instruction);
  /// A `delegate` or a `poll`.
  void call_host(const VectorInstruction& instruction);
  /// Comes just before the code that returns.
  void bind_exit() { out_.Bind(&exit_); }

 private:
  MemOperand host_field(std::size_t offset);
  /// Counts the index in `word()` from the front, or leaves the procedure.
  void test_index(const IndexCheck& check);

  const Code& code_;
  Frame& frame_;
  MacroAssembler& out_;
  Integers integers_{code_, frame_, out_};
  std::size_t origin_;
  /// What follows each open loop.
  std::deque<vixl::aarch64::Label> ends_;
  vixl::aarch64::Label exit_;
};

}  // namespace jiffy::native::arm64
