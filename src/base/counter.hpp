#pragma once

#include <atomic>
#include <type_traits>

#include "base/os.hpp"

// Counting that threads may share. An atomic addition costs more than the rest of a handle's copy,
// so a process that has never started a thread does without.

namespace jiffy {

/// As `fetch_add`.
template <class T>
T count_up(std::atomic<T>& counter, std::type_identity_t<T> amount = 1,
           std::memory_order order = std::memory_order_relaxed) {
  if (!os::has_one_thread()) return counter.fetch_add(amount, order);
  const T before = counter.load(std::memory_order_relaxed);
  counter.store(before + amount, std::memory_order_relaxed);
  return before;
}

/// As `fetch_sub`.
template <class T>
T count_down(std::atomic<T>& counter, std::type_identity_t<T> amount = 1,
             std::memory_order order = std::memory_order_relaxed) {
  return count_up(counter, static_cast<T>(0 - amount), order);
}

}  // namespace jiffy
