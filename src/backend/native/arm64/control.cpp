#include "backend/native/arm64/control.hpp"

#include "runtime/host.hpp"

namespace jiffy::native::arm64 {

using runtime::Host;

MemOperand Control::host_field(std::size_t offset) {
  return frame_.address(Code::kHostCursor, static_cast<std::int64_t>(offset));
}

void Control::begin_loop(const VectorInstruction& instruction) {
  const VectorLoop& loop = code_.loop_of(instruction);
  vixl::aarch64::Label& end = ends_.emplace_back();
  if (instruction.operands[0] != kNoValue) {
    loop.is_negated ? out_.Cbnz(word().W(), &end) : out_.Cbz(word().W(), &end);
  }
  if (loop.starts_if) out_.B(&end, integers_.test(loop.starts_if->negated()));
  if (loop.repeats()) frame_.begin_loop(loop);
}

void Control::end_loop(const VectorInstruction& instruction) {
  const VectorLoop& loop = code_.loop_of(instruction);
  if (instruction.operands[0] != kNoValue) out_.Cbz(word().W(), &ends_.back());
  if (loop.goes_on_if) out_.B(&ends_.back(), integers_.test(loop.goes_on_if->negated()));
  if (loop.repeats()) frame_.end_loop(loop);
  out_.Bind(&ends_.back());
  ends_.pop_back();
}

void Control::move_pointer(const VectorInstruction& instruction) {
  if (instruction.op == VectorOp::publish) {
    out_.ComputeAddress(word(), frame_.address(instruction.cursor, instruction.offset));
    out_.Str(word(), frame_.address(instruction.base, instruction.stride));
    return;
  }
  const MemOperand source = frame_.address(instruction.base, instruction.offset);
  instruction.op == VectorOp::fetch ? out_.Ldr(word(), source)
                                    : out_.ComputeAddress(word(), source);
  frame_.set_cursor(instruction.cursor, word());
}

void Control::locate(const VectorInstruction& instruction) {
  const IndexCheck& check = code_.check_of(instruction);
  out_.Mov(word(), integers_.in_register(check.index, word()));
  if (check.can_fail()) test_index(check);
  if (instruction.stride == 0) return;
  out_.Mov(stack_cursor(), static_cast<std::uint64_t>(instruction.stride));
  out_.Mul(word(), word(), stack_cursor());
  out_.Add(word(), word(), frame_.address(instruction.base, 0).GetBaseRegister());
  frame_.set_cursor(instruction.cursor, word());
}

void Control::test_index(const IndexCheck& check) {
  vixl::aarch64::Label inside;
  vixl::aarch64::Label outside;
  out_.Cmp(word(), check.limit);
  out_.B(&inside, vixl::aarch64::lo);
  out_.Str(word(), host_field(offsetof(Host, bad_index)));
  // The sum carries only if the index was negative, and is so no longer.
  out_.Adds(word(), word(), check.wrap);
  out_.B(&outside, vixl::aarch64::cc);
  out_.Cmp(word(), check.limit);
  out_.B(&inside, vixl::aarch64::lo);
  out_.Bind(&outside);
  out_.Mov(word(), static_cast<std::uint64_t>(check.step));
  out_.Str(word(), host_field(offsetof(Host, bad_step)));
  out_.B(&exit_);
  out_.Bind(&inside);
}

void Control::launch(const VectorInstruction& instruction) {
  const KernelCall& call = code_.call_of(instruction);
  if (call.copied_bytes > 0) {
    const MemOperand total = host_field(offsetof(Host, copied_bytes));
    out_.Ldr(word(), total);
    out_.Add(word(), word(), call.copied_bytes);
    out_.Str(word(), total);
  }
  out_.Ldr(word(), host_field(offsetof(Host, arguments)));
  out_.Add(word(), word(), call.arguments_offset);
  frame_.call_kernel(static_cast<std::int64_t>(origin_ - call.entry), call.live_cursors);
}

void Control::call_host(const VectorInstruction& instruction) {
  const bool polls = instruction.op == VectorOp::poll;
  vixl::aarch64::Label done;
  if (polls) {
    const MemOperand countdown = host_field(offsetof(Host, countdown));
    out_.Ldr(word(), countdown);
    out_.Sub(word(), word(), 1);
    out_.Str(word(), countdown);
    out_.Cbnz(word(), &done);
  }
  out_.Mov(word(), static_cast<std::uint64_t>(polls ? Host::kNoStep : instruction.offset));
  out_.Str(word(), host_field(offsetof(Host, step)));
  frame_.call_host();
  out_.Ldr(word(), host_field(offsetof(Host, countdown)));
  out_.Cbnz(word(), &done);
  out_.B(&exit_);
  out_.Bind(&done);
}

}  // namespace jiffy::native::arm64
