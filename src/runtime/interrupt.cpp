#include "runtime/interrupt.hpp"

#include <algorithm>
#include <utility>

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

}  // namespace jiffy
