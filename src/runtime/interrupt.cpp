#include "runtime/interrupt.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <utility>

#include "runtime/pool.hpp"

namespace jiffy {

InterruptCheck::InterruptCheck(std::function<void()> check, std::chrono::milliseconds period)
    : check_(std::move(check)),
      period_(period),
      outer_(std::exchange(runtime::LoopPoll::innermost, this)) {}

InterruptCheck::~InterruptCheck() { runtime::LoopPoll::innermost = outer_; }

std::int64_t runtime::LoopPoll::steps_to_next_poll() {
  // Limits, since a step's time may depend on the data. The higher is for steps of a few
  // nanoseconds, whose loop the readings would otherwise slow.
  constexpr std::int64_t kMaxStride = 512;
  constexpr std::int64_t kMaxTinyStride = 4096;
  const auto now = std::chrono::steady_clock::now();
  const auto elapsed = now - std::exchange(last_, now);
  const bool is_tiny = elapsed < stride_ * std::chrono::nanoseconds(10);
  const bool is_quick = elapsed < std::chrono::milliseconds(1);
  stride_ = is_quick ? std::min(8 * stride_, is_tiny ? kMaxTinyStride : kMaxStride) : 1;
  // The period starts here, so that a call without a long loop never reads the clock.
  if (check_->due_ == std::chrono::steady_clock::time_point()) check_->due_ = now + check_->period_;
  if (now >= check_->due_) {
    check_->due_ = now + check_->period_;
    check_->check_();
  }
  return stride_;
}

void runtime::interruptible_parallel_for(int threads, std::int64_t count,
                                         const std::function<void(std::int64_t)>& work) {
  LoopPoll poll;
  if (threads == 1 || !poll.is_active()) {
    parallel_for(threads, count, work);
    return;
  }
  struct Stopped : std::exception {};
  std::atomic<bool> is_stopped = false;
  std::exception_ptr interruption;
  const auto look = [&, caller = std::this_thread::get_id()] {
    try {
      if (!is_stopped && std::this_thread::get_id() == caller) poll.steps_to_next_poll();
    } catch (...) {
      interruption = std::current_exception();
      is_stopped = true;
    }
  };
  const auto stop_if_told = [&] {
    look();
    if (is_stopped) throw Stopped();
  };
  const auto turn = [&](std::int64_t at) {
    // By reference, or `std::function` would allocate.
    const InterruptCheck check(std::cref(stop_if_told), std::chrono::milliseconds(0));
    work(at);
  };
  try {
    parallel_for(threads, count, std::cref(turn), std::cref(look));
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the cause is thrown below.
  }
  if (interruption) std::rethrow_exception(interruption);
}

}  // namespace jiffy
