#include <array>

#include "backend/native/machine.hpp"

// The compiler's runtime reads CPUID once, at start-up; the instruction is slow in a virtual
// machine. It also checks that the system saves the wide registers.

namespace jiffy::native {

std::span<const Isa> known_isas() {
  static const auto isas = [] {
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    return std::array{Isa{"avx512", "AVX-512 F, DQ, BW and VL", avx2 && avx512, 64, 32},
                      Isa{"avx2", "AVX2 and FMA", avx2, 32, 16}};
  }();
  return isas;
}

runtime::Availability cpu_availability() {
  if (known_isas().back().usable) return {true, "this CPU has AVX2 and FMA"};
  return {false, "this CPU lacks AVX2 or FMA"};
}

std::vector<std::string> cpu_features() {
  __builtin_cpu_init();
  std::vector<std::string> features;
  if (__builtin_cpu_supports("avx")) features.emplace_back("avx");
  if (__builtin_cpu_supports("avx2")) features.emplace_back("avx2");
  if (__builtin_cpu_supports("fma")) features.emplace_back("fma");
  if (__builtin_cpu_supports("avx512f")) features.emplace_back("avx512f");
  if (__builtin_cpu_supports("avx512dq")) features.emplace_back("avx512dq");
  if (__builtin_cpu_supports("avx512bw")) features.emplace_back("avx512bw");
  if (__builtin_cpu_supports("avx512vl")) features.emplace_back("avx512vl");
  return features;
}

}  // namespace jiffy::native
