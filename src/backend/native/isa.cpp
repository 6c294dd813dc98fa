#include "backend/native/isa.hpp"

#include <string>

#include "backend/native/machine.hpp"
#include "base/fail.hpp"
#include "base/options.hpp"
#include "base/os.hpp"

namespace jiffy::native {

const Isa* choose_isa(std::span<const Isa> candidates, std::string_view name) {
  for (const Isa& isa : candidates) {
    if (isa.usable && (name.empty() || name == isa.name)) return &isa;
  }
  if (name.empty()) return nullptr;
  std::string remedy;
  for (const Isa& isa : candidates) {
    if (isa.usable) remedy += text("{} '{}'", remedy.empty() ? "choose from" : ",", isa.name);
  }
  if (remedy.empty()) remedy = "leave it unset";
  for (const Isa& isa : candidates) {
    if (name != isa.name) continue;
    fail("instruction set '{}' (isa or JIFFY_ISA) needs {}, which this CPU lacks; {}", name,
         isa.needs, remedy);
  }
  fail("unknown instruction set '{}' (isa or JIFFY_ISA); {}", name, remedy);
}

const Isa* select_isa(const Options& options) {
  return choose_isa(known_isas(), with_defaults(options).isa);
}

schedule::Target target_of(const Isa& isa) {
  schedule::Target target{.vector_bytes = isa.vector_bytes,
                          .wide_vector_bytes = isa.wide_vector_bytes,
                          .vector_registers = isa.vector_registers};
  static const os::CacheSizes caches = os::cache_sizes();
  if (caches.level1_data > 0) target.level1_bytes = caches.level1_data;
  if (caches.level2 > 0) target.level2_bytes = caches.level2;
  return target;
}

}  // namespace jiffy::native
