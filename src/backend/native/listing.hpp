#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "backend/native/machine.hpp"

namespace jiffy::native {

/// Each kernel's instructions; or without a disassembler, their bytes.
std::string disassemble(std::span<const std::uint8_t> bytes, std::span<const CodeRange> kernels);

}  // namespace jiffy::native
