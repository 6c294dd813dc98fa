#include "backend/native/machine.hpp"

// The compiler's runtime reads CPUID once, at start-up; the instruction is slow in a virtual
// machine. It also checks that the system saves the wide registers.

namespace jiffy::native {

runtime::Availability cpu_availability() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return {true, "emits AVX2 and FMA code, which this CPU has"};
  }
  return {false, "this CPU lacks AVX2 or FMA"};
}

std::vector<std::string> cpu_features() {
  __builtin_cpu_init();
  std::vector<std::string> features;
  if (__builtin_cpu_supports("avx")) features.emplace_back("avx");
  if (__builtin_cpu_supports("avx2")) features.emplace_back("avx2");
  if (__builtin_cpu_supports("fma")) features.emplace_back("fma");
  if (__builtin_cpu_supports("avx512f")) features.emplace_back("avx512f");
  return features;
}

}  // namespace jiffy::native
