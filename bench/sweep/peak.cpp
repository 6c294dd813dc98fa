#include "peak.hpp"

#include <array>
#include <chrono>

namespace bench {
namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

struct Chain {
  float __attribute__((vector_size(kLanes * sizeof(float)))) value;
};

}  // namespace

double measure_peak() {
  constexpr int kRounds = 400'000;
  // Volatile, so that the compiler can neither know the values nor drop them.
  volatile float opaque = 0.5F;
  // This many independent chains hide the latency.
  std::array<Chain, 12> chains{};
  for (Chain& chain : chains) chain.value += +opaque;
  const Chain factor = chains[0];
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Chain& chain : chains) chain.value = chain.value * factor.value + factor.value;
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  for (const Chain& chain : chains) opaque = chain.value[0];
  return 2.0 * kLanes * chains.size() * kRounds / seconds.count();
}

}  // namespace bench
