#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace jiffy::native {

/// Where a kernel's instructions lie. Its constants come before them.
struct CodeRange {
  std::size_t entry;
  std::size_t end;
};

/// Each kernel's instructions, as binutils' `objdump` writes them; or without it, their bytes.
std::string disassemble(std::span<const std::uint8_t> bytes, std::span<const CodeRange> kernels);

}  // namespace jiffy::native
