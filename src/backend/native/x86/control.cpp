#include "backend/native/x86/control.hpp"

#include <bit>
#include <cstdint>
#include <utility>

#include "backend/native/helper.hpp"
#include "runtime/host.hpp"

namespace jiffy::native::x86 {

using runtime::Host;

void Control::land(std::size_t jump_end) {
  if (jump_end != 0) assembler_.out.rewrite(jump_end - 4, assembler_.out.getSize() - jump_end, 4);
}

Xbyak::Address Control::host_field(std::size_t offset) {
  return qword[assembler_.frame.address(Code::kHostCursor, static_cast<std::int64_t>(offset))];
}

template <class Emit>
void Control::with_number(std::int64_t number, Emit emit) {
  if (std::in_range<std::int32_t>(number)) {
    emit(static_cast<std::uint32_t>(number));
  } else {
    assembler_.out.mov(rax, static_cast<std::uint64_t>(number));
    emit(rax);
  }
}

bool Control::read_guard(const VectorInstruction& instruction) {
  auto& [code, out, frame, registers, opmasks] = assembler_;
  const Value guard = instruction.operands[0];
  if (guard == kNoValue) return false;
  if (const auto mask = opmasks ? opmasks->find(guard) : std::nullopt) {
    out.kmovw(eax, *mask);
  } else {
    out.vmovd(eax, Xbyak::Xmm(registers.read(guard)));
  }
  registers.release_operands();
  return true;
}

void Control::leave_if(bool holds, const std::optional<Condition>& condition) {
  if (condition) {
    integers_.compare(condition->a, condition->b);
  } else {
    assembler_.out.test(al, 1);
  }
  const Condition test = condition.value_or(Condition{Relation::not_equal});
  integers_.jump_if((holds ? test : test.negated()).relation, far_ahead());
}

void Control::begin_loop(const VectorInstruction& instruction) {
  auto& [code, out, frame, registers, opmasks] = assembler_;
  const VectorLoop& loop = code.loop_of(instruction);
  const bool is_guarded = read_guard(instruction) || loop.starts_if;
  registers.enter_loop(loop);
  if (is_guarded) leave_if(loop.is_negated, loop.starts_if);
  skips_.push_back(is_guarded ? out.getSize() : 0);
  if (loop.repeats()) frame.begin_loop(loop);
}

void Control::end_loop(const VectorInstruction& instruction) {
  auto& [code, out, frame, registers, opmasks] = assembler_;
  const VectorLoop& loop = code.loop_of(instruction);
  const bool is_guarded = read_guard(instruction) || loop.goes_on_if;
  registers.leave_loop();
  if (is_guarded) leave_if(false, loop.goes_on_if);
  const std::size_t stop = is_guarded ? out.getSize() : 0;
  if (loop.repeats()) frame.end_loop(loop);
  land(stop);
  land(skips_.back());
  skips_.pop_back();
}

void Control::move_pointer(const VectorInstruction& instruction) {
  auto& [code, out, frame, registers, opmasks] = assembler_;
  if (instruction.op == VectorOp::publish) {
    out.lea(r11, ptr[frame.address(instruction.cursor, instruction.offset)]);
    out.mov(qword[frame.address(instruction.base, instruction.stride)], r11);
    return;
  }
  const Xbyak::Address source = qword[frame.address(instruction.base, instruction.offset)];
  frame.set_cursor(instruction.cursor, [&](const Xbyak::Reg64& to) {
    instruction.op == VectorOp::fetch ? assembler_.out.mov(to, source)
                                      : assembler_.out.lea(to, source);
  });
}

// The index is in r11. The fast path takes only one that counts from the front.
void Control::locate(const VectorInstruction& instruction) {
  Xbyak::CodeGenerator& out = assembler_.out;
  Frame& frame = assembler_.frame;
  const IndexCheck& check = assembler_.code.check_of(instruction);
  integers_.move(r11, check.index);
  if (check.can_fail()) {
    with_number(check.limit, [&](const auto& limit) { out.cmp(r11, limit); });
    out.jae(far_ahead());
    slow_paths_.push_back({&instruction, out.getSize()});
  }

  const std::int64_t stride = instruction.stride;
  if (stride == 0) return;
  const bool scales =
      stride > 0 && stride <= 8 && std::has_single_bit(static_cast<unsigned>(stride));
  if (!scales && std::in_range<std::int32_t>(stride)) {
    out.imul(r11, r11, static_cast<int>(stride));
  } else if (!scales) {
    out.mov(rax, static_cast<std::uint64_t>(stride));
    out.imul(r11, rax);
  }
  const Xbyak::RegExp element =
      frame.address(instruction.base, 0) + r11 * (scales ? static_cast<int>(stride) : 1);
  frame.set_cursor(instruction.cursor, [&](const Xbyak::Reg64& to) { out.lea(to, ptr[element]); });
}

void Control::write_bad_index(const IndexCheck& check, const void* resume, const void* exit) {
  Xbyak::CodeGenerator& out = assembler_.out;
  out.mov(host_field(offsetof(Host, bad_index)), r11);
  // The sum carries only if the index was negative, and is so no longer.
  with_number(check.wrap, [&](const auto& wrap) { out.add(r11, wrap); });
  out.jnc(far_ahead());
  const std::size_t failure = out.getSize();
  with_number(check.limit, [&](const auto& limit) { out.cmp(r11, limit); });
  out.jb(resume);
  land(failure);
  out.mov(host_field(offsetof(Host, bad_step)), static_cast<std::uint64_t>(check.step));
  out.jmp(exit);
}

void Control::launch(const VectorInstruction& instruction) {
  Xbyak::CodeGenerator& out = assembler_.out;
  const KernelCall& call = assembler_.code.call_of(instruction);
  assembler_.registers.evict_all();
  if (call.copied_bytes > 0) {
    out.mov(r11, static_cast<std::uint64_t>(call.copied_bytes));
    out.add(host_field(offsetof(Host, copied_bytes)), r11);
  }
  assembler_.frame.keeping_cursors(call.live_cursors, [&] {
    out.mov(r11, host_field(offsetof(Host, arguments)));
    out.lea(rdi, ptr[assembler_.frame.address(Code::kSlotsCursor, 0)]);
    out.lea(rsi, ptr[r11 + static_cast<std::size_t>(call.arguments_offset)]);
    out.call(far_ahead());
    out.rewrite(out.getSize() - 4, call.entry - origin_ - out.getSize(), 4);
  });
}

void Control::call_host(const VectorInstruction& instruction) {
  Xbyak::CodeGenerator& out = assembler_.out;
  if (instruction.op == VectorOp::poll) {
    out.dec(host_field(offsetof(Host, countdown)));
    out.jz(far_ahead());
  } else {
    out.jmp(far_ahead());
  }
  slow_paths_.push_back({&instruction, out.getSize()});
}

void Control::write_slow_paths(std::size_t exit) {
  if (slow_paths_.empty()) return;
  auto& [code, out, frame, registers, opmasks] = assembler_;
  const std::uint8_t* routine = out.getCurr();
  frame.write_saving_routine(registers.count(), reinterpret_cast<std::uintptr_t>(&serve_procedure));
  for (const auto& [instruction, resume] : slow_paths_) {
    land(resume);
    if (instruction->op == VectorOp::locate) {
      write_bad_index(code.check_of(*instruction), out.getCode() + resume, out.getCode() + exit);
      continue;
    }
    const std::int64_t step =
        instruction->op == VectorOp::poll ? Host::kNoStep : instruction->offset;
    out.mov(host_field(offsetof(Host, step)), static_cast<std::uint64_t>(step));
    out.lea(r11, host_field(0));
    out.call(routine);
    out.cmp(host_field(offsetof(Host, countdown)), 0);
    out.jne(out.getCode() + resume);
    out.jmp(out.getCode() + exit);
  }
}

}  // namespace jiffy::native::x86
