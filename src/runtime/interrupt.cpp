#include "runtime/interrupt.hpp"

#include <algorithm>
#include <utility>

namespace jiffy {

InterruptCheck::InterruptCheck(std::function<void()> check, std::chrono::milliseconds period)
    : check_(std::move(check)),
      period_(period),
      outer_(std::exchange(runtime::LoopPoll::innermost, this)) {}

InterruptCheck::~InterruptCheck() { runtime::LoopPoll::innermost = outer_; }

void runtime::LoopPoll::read_clock() {
  // A limit, since a step's time may depend on the data.
  constexpr std::int64_t kMaxStride = 512;
  const auto now = std::chrono::steady_clock::now();
  const bool is_quick = now - std::exchange(last_, now) < std::chrono::milliseconds(1);
  stride_ = is_quick ? std::min(8 * stride_, kMaxStride) : 1;
  next_ += stride_;
  // The period starts here, so that a call without a long loop never reads the clock.
  if (check_->due_ == std::chrono::steady_clock::time_point()) check_->due_ = now + check_->period_;
  if (now < check_->due_) return;
  check_->due_ = now + check_->period_;
  check_->check_();
}

}  // namespace jiffy
