#pragma once

#include <cstddef>
#include <vector>

#include "backend/native/x86/assembler.hpp"

namespace jiffy::native::x86 {

/// Encodes the instructions that go through a scalar function, lane by lane.
class ScalarCalls {
 public:
  explicit ScalarCalls(Assembler& assembler) : assembler_(assembler) {}

  void call(const VectorInstruction& instruction);
  /// Only tests the mask, and branches to a slow path.
  void patch(const VectorInstruction& instruction);
  /// After the kernel's end.
  void write_slow_paths();

 private:
  /// A `patch`, with its registers, and where its branch ends. That leaves the mask in eax.
  struct SlowPath {
    const VectorInstruction* patch;
    int result;
    int argument;
    std::size_t resume;
  };

  graph::ScalarFunction function_of(const VectorInstruction& instruction) const {
    return assembler_.code.helpers[static_cast<std::size_t>(instruction.offset)];
  }

  Assembler& assembler_;
  std::vector<SlowPath> slow_paths_;
};

}  // namespace jiffy::native::x86
