#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "backend/native/isa.hpp"
#include "backend/native/vector_code.hpp"
#include "runtime/executable.hpp"
#include "schedule/program.hpp"

// What each CPU's folder provides. It only selects and encodes instructions.

namespace jiffy::native {

/// The instruction sets that `encode` knows, the preferred one first.
std::span<const Isa> known_isas();

/// Whether this CPU has any of them.
runtime::Availability cpu_availability();

/// Those of this CPU's features that matter to code generation.
std::vector<std::string> cpu_features();

/// Appends a position-independent `runtime::KernelFunction` to `bytes`, and returns where it is
/// entered. It relies on `bytes` being copied to the start of a page, and may rewrite `code`.
std::size_t encode(Code& code, const schedule::Target& target, std::vector<std::uint8_t>& bytes);

/// Where a kernel's or a procedure's instructions lie. Its constants come before them.
struct CodeRange {
  std::size_t entry;
  std::size_t end;
  /// For a listing: whose it is.
  const char* kind;
  std::size_t number;
};

/// A line for each instruction, by its offset. Empty if there is no disassembler.
std::map<std::size_t, std::string> instructions_in(std::span<const std::uint8_t> bytes,
                                                   std::span<const CodeRange> kernels);

}  // namespace jiffy::native
