#include <aarch64/decoder-aarch64.h>
#include <aarch64/disasm-aarch64.h>

#include "backend/native/machine.hpp"

namespace jiffy::native {

std::map<std::size_t, std::string> instructions_in(std::span<const std::uint8_t> bytes,
                                                   std::span<const CodeRange> kernels) {
  namespace a64 = vixl::aarch64;
  const auto instruction_at = [&](std::size_t offset) {
    return reinterpret_cast<const a64::Instruction*>(&bytes[offset]);
  };
  a64::Decoder decoder;
  a64::Disassembler disassembler;
  decoder.AppendVisitor(&disassembler);
  disassembler.MapCodeAddress(0, instruction_at(0));
  std::map<std::size_t, std::string> instructions;
  for (const auto& [entry, end, kind, number] : kernels) {
    for (std::size_t offset = entry; offset < end; offset += a64::kInstructionSize) {
      decoder.Decode(instruction_at(offset));
      instructions[offset] = std::string(disassembler.GetOutput()) + '\n';
    }
  }
  return instructions;
}

}  // namespace jiffy::native
