#pragma once

#include <chrono>
#include <functional>

namespace jiffy {

namespace runtime {
class LoopPoll;
}

/// While it lives, a long `scan`, `fori_loop` or `while_loop` on this thread calls `check` between
/// its steps, about once in each `period`. To stop the program, `check` throws: the exception
/// reaches whoever ran the program, and state is left unchanged. The innermost one alone is called.
class InterruptCheck {
 public:
  explicit InterruptCheck(std::function<void()> check,
                          std::chrono::milliseconds period = std::chrono::milliseconds(20));
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;
  ~InterruptCheck();

 private:
  friend class runtime::LoopPoll;

  std::function<void()> check_;
  std::chrono::milliseconds period_;
  /// One is often declared const, and loops move this on all the same.
  mutable std::chrono::steady_clock::time_point due_;
  const InterruptCheck* outer_;
};

}  // namespace jiffy
