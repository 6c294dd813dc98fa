#pragma once

#include "backend/native/arm64/frame.hpp"

// Loads and stores. None touches a byte outside its elements. They move in the longest pieces that
// are contiguous, packed as in memory, and narrow integers widen or narrow in the register.

namespace jiffy::native::arm64 {

/// Unless it `broadcasts`, an element with stride 0 reaches only the first lane.
void load(const VectorInstruction& instruction, const VRegister& to, bool broadcasts, Frame& frame,
          MacroAssembler& out);

void gather(const VectorInstruction& instruction, const VRegister& to,
            const std::optional<VRegister>& indices, Frame& frame, MacroAssembler& out);
void store(const VectorInstruction& instruction, VRegister from, Frame& frame, MacroAssembler& out);

}  // namespace jiffy::native::arm64
