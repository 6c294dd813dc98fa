#pragma once

#include <functional>
#include <latch>
#include <thread>
#include <vector>

// `./dev lint` also runs this folder under ThreadSanitizer.

namespace jiffy::test {

inline constexpr int kThreads = 8;

/// Runs `work(thread)` on many threads, which all start at once.
inline void together(const std::function<void(int)>& work) {
  std::latch start(kThreads);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace jiffy::test
