#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "jiffy/runtime/interrupt.hpp"

namespace jiffy::runtime {

/// Calls this thread's `InterruptCheck` for one run of a loop. Reading the clock can take longer
/// than a step does, so the quicker the steps, the more of them pass between readings.
class LoopPoll {
 public:
  /// It does nothing for a loop that may not be stopped.
  explicit LoopPoll(bool is_interruptible = true)
      : check_(is_interruptible ? innermost : nullptr), next_(check_ == nullptr ? -1 : 1) {}

  void before_step(std::int64_t done) {
    if (done == next_) [[unlikely]]
      next_ += steps_to_next_poll();
  }

  /// For a loop that counts its own steps. The second may call the check, so it needs the first.
  bool is_active() const { return check_ != nullptr; }
  std::int64_t steps_to_next_poll();

 private:
  friend class jiffy::InterruptCheck;

  static constinit thread_local inline const InterruptCheck* innermost = nullptr;

  const InterruptCheck* check_;
  std::int64_t next_;
  std::int64_t stride_ = 1;
  std::chrono::steady_clock::time_point last_;
};

/// As `parallel_for`, for turns that may never end. This thread's `InterruptCheck` goes on being
/// called while it waits for the others, and if that throws, their loops stop too.
void interruptible_parallel_for(int threads, std::int64_t count,
                                const std::function<void(std::int64_t)>& work);

}  // namespace jiffy::runtime
