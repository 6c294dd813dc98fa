#include "backend/native/x86/scalar_calls.hpp"

#include <cstdint>

#include "backend/native/helper.hpp"

namespace jiffy::native::x86 {

void ScalarCalls::call(const VectorInstruction& instruction) {
  auto& [code, out, frame, registers, opmasks] = assembler_;
  for (std::size_t at = 0; at < 3 && instruction.operands[at] != kNoValue; ++at) {
    out.vmovaps(ptr[Frame::helper_vector(at)], assembler_.read(instruction.operands[at]));
  }
  registers.release_operands();
  registers.evict_all();
  frame.call_helper(function_of(instruction), instruction.count, instruction.lane,
                    code.values[instruction.result].lane);
  if (opmasks) opmasks->set_prefixes();
  out.vmovaps(assembler_.write(), ptr[Frame::helper_vector(0)]);
}

void ScalarCalls::patch(const VectorInstruction& instruction) {
  auto& [code, out, frame, registers, opmasks] = assembler_;
  const auto [fast, argument, mask] = instruction.operands;
  registers.find(argument);
  registers.find(mask);
  const int source = registers.read(fast);
  const int held = registers.read(argument);
  if (opmasks) {
    out.kmovw(eax, assembler_.read_opmask(mask));
  } else if (is_wide(instruction.lane)) {
    out.vmovmskpd(eax, assembler_.read(mask));
  } else {
    out.vmovmskps(eax, assembler_.read(mask));
  }
  const int result =
      registers.is_expendable(fast) ? registers.write_over(fast) : registers.write_fresh();
  if (result != source) out.vmovaps(assembler_.vector(result), assembler_.vector(source));
  out.test(eax, (1U << instruction.count) - 1);
  out.jnz(out.getCurr() + 0x10000);  // Any distance that takes the 32-bit form; patched later.
  slow_paths_.push_back({&instruction, result, held, out.getSize()});
}

void ScalarCalls::write_slow_paths() {
  if (slow_paths_.empty()) return;
  auto& [code, out, frame, registers, opmasks] = assembler_;
  const std::uint8_t* routine = out.getCurr();
  frame.write_saving_routine(registers.count(), reinterpret_cast<std::uintptr_t>(&patch_lanes));
  for (const auto& [patch, result, argument, resume] : slow_paths_) {
    out.rewrite(resume - 4, out.getSize() - resume, 4);
    out.vmovaps(ptr[Frame::helper_vector(0)], assembler_.vector(result));
    out.vmovaps(ptr[Frame::helper_vector(1)], assembler_.vector(argument));
    out.mov(r11, reinterpret_cast<std::uintptr_t>(function_of(*patch)));
    out.shl(eax, 16);
    out.mov(ax, static_cast<std::uint16_t>(bytes_of(patch->lane) << 8 | patch->count));
    out.call(routine);
    if (opmasks) opmasks->set_prefixes();
    out.vmovaps(assembler_.vector(result), ptr[Frame::helper_vector(0)]);
    out.jmp(out.getCode() + resume);
  }
}

}  // namespace jiffy::native::x86
