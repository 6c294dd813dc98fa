// Stands in for a CPU's folder where there is none, so that `native` reports itself unusable.

#ifndef __x86_64__

#include "backend/native/machine.hpp"
#include "base/fail.hpp"

namespace jiffy::native {

std::span<const Isa> known_isas() { return {}; }

runtime::Availability cpu_availability() { return {false, "it needs an x86-64 CPU"}; }

std::vector<std::string> cpu_features() { return {}; }

std::size_t encode(const Code& /*code*/, const schedule::Target& /*target*/,
                   std::vector<std::uint8_t>& /*bytes*/) {
  fail_internally("an unusable back end is never chosen", __FILE__, __LINE__);
}

}  // namespace jiffy::native

#endif
