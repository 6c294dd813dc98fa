#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/native/vector_code.hpp"
#include "runtime/executable.hpp"

// What each CPU's folder provides. It only selects and encodes instructions.

namespace jiffy::native {

/// Whether this CPU has the instructions that `encode` uses.
runtime::Availability cpu_availability();

/// Those of this CPU's features that matter to code generation.
std::vector<std::string> cpu_features();

/// Appends a position-independent `runtime::KernelFunction` to `bytes`, and returns where it is
/// entered. It relies on `bytes` being copied to the start of a page.
std::size_t encode(const Code& code, std::vector<std::uint8_t>& bytes);

}  // namespace jiffy::native
