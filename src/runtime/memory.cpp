#include "runtime/memory.hpp"

#include <atomic>

#include "base/counter.hpp"

namespace jiffy::runtime {
namespace {

constinit std::atomic<std::int64_t> held_total = 0;
constinit std::atomic<std::int64_t> held_peak = 0;
constinit std::atomic<std::int64_t> borrowed_total = 0;
constinit std::atomic<std::int64_t> copied_total = 0;

}  // namespace

void count_held(std::int64_t bytes) {
  const std::int64_t now = count_up(held_total, bytes) + bytes;
  std::int64_t peak = held_peak.load(std::memory_order_relaxed);
  while (now > peak && !held_peak.compare_exchange_weak(peak, now, std::memory_order_relaxed)) {
  }
}

void count_released(std::int64_t bytes) { count_down(held_total, bytes); }

std::int64_t bytes_in_use() { return held_total.load(std::memory_order_relaxed); }
std::int64_t peak_bytes() { return held_peak.load(std::memory_order_relaxed); }
void reset_peak_bytes() { held_peak.store(bytes_in_use(), std::memory_order_relaxed); }

void count_borrowed(std::int64_t change) { count_up(borrowed_total, change); }
std::int64_t borrowed_bytes() { return borrowed_total.load(std::memory_order_relaxed); }

void count_copied(std::int64_t bytes) {
  if (bytes != 0) count_up(copied_total, bytes);
}
std::int64_t copied_bytes() { return copied_total.load(std::memory_order_relaxed); }

}  // namespace jiffy::runtime
