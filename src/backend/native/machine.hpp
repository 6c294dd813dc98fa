#pragma once

#include <cstddef>
#include <cstdint>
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
/// entered. It relies on `bytes` being copied to the start of a page.
std::size_t encode(const Code& code, const schedule::Target& target,
                   std::vector<std::uint8_t>& bytes);

}  // namespace jiffy::native
