#include <array>

#include "backend/native/machine.hpp"

// The platform's calling convention already needs NEON, so there is nothing to detect.

namespace jiffy::native {

std::span<const Isa> known_isas() {
  static constexpr std::array kIsas{Isa{"neon", "NEON", true, 16, 32, 16}};
  return kIsas;
}

runtime::Availability cpu_availability() { return {true, "this CPU has NEON"}; }

std::vector<std::string> cpu_features() { return {"neon"}; }

}  // namespace jiffy::native
