// It erases with spaces, because a notebook understands a carriage return but no escape sequence.

#include "train/progress_bar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <utility>

namespace jiffy::train {

ProgressBar::ProgressBar(Writer write, std::int64_t epochs, std::int64_t steps_per_epoch)
    : write_(std::move(write)), epochs_(epochs), steps_per_epoch_(steps_per_epoch) {
  if (write_ || !terminal_.interactive) return;
  write_ = [](const std::string& text) { std::fputs(text.c_str(), stderr); };
}

ProgressBar::~ProgressBar() {
  try {
    erase();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the run's own outcome matters more.
  }
}

void ProgressBar::draw(std::span<const double> losses) {
  const std::int64_t step = std::ssize(losses);
  if (!write_ || step == last_step_) return;
  if (last_step_ == 0) {
    first_time_ = std::chrono::steady_clock::now();
    first_step_ = step;
    last_step_ = step - 1;
  }
  const std::span latest = losses.subspan(static_cast<std::size_t>(last_step_));
  last_step_ = step;
  const double loss =
      std::accumulate(latest.begin(), latest.end(), 0.0) / static_cast<double>(latest.size());
  const double done = static_cast<double>(step) / static_cast<double>(epochs_ * steps_per_epoch_);

  const int width = std::clamp(terminal_.columns - 54, 0, 32);
  std::string bar;
  for (int at = 0; at < width; ++at) {
    const bool is_done = at + 0.5 < done * width;
    bar += terminal_.unicode ? (is_done ? "█" : "░") : (is_done ? "#" : ".");
  }
  std::string words =
      fmt::format(" {:3.0f}%  epoch {}/{}  loss {:#.4g}{}", 100 * done,
                  ((step - 1) / steps_per_epoch_) + 1, epochs_, loss, time_left(step));
  // A line that wrapped could not be drawn over.
  const auto bar_columns = static_cast<std::size_t>(width);
  covered_ = std::min(std::max(covered_, bar_columns + words.size()),
                      static_cast<std::size_t>(terminal_.columns - 1));
  words.resize(covered_ - bar_columns, ' ');
  write_('\r' + bar + words);
}

void ProgressBar::erase() {
  if (covered_ > 0) write_('\r' + std::string(std::exchange(covered_, 0), ' ') + '\r');
}

std::string ProgressBar::time_left(std::int64_t step) const {
  if (step == first_step_) return "";
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - first_time_;
  const double seconds = taken.count() / static_cast<double>(step - first_step_) *
                         static_cast<double>((epochs_ * steps_per_epoch_) - step);
  if (seconds < 100) return fmt::format("  {:.0f} s left", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("  {:.0f} min left", seconds / 60);
  return fmt::format("  {:.1f} h left", seconds / 3600);
}

}  // namespace jiffy::train
