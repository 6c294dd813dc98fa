#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "jiffy/plot/text.hpp"

namespace jiffy::train {

/// One line that is drawn over and over, and erased at the end of its life.
class ProgressBar {
 public:
  using Writer = std::function<void(const std::string& text)>;

  /// Without a writer it is drawn on standard error, if that is a terminal.
  ProgressBar(Writer write, std::int64_t epochs, std::int64_t steps_per_epoch);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Given the loss of every step so far. It shows the mean of those that are new to it.
  void draw(std::span<const double> losses);
  /// Until it is next drawn.
  void erase();

 private:
  std::string time_left(std::int64_t step) const;

  plot::Terminal terminal_ = plot::terminal_of(2);
  Writer write_;
  std::int64_t epochs_;
  std::int64_t steps_per_epoch_;
  /// When it was first drawn, which is after any resuming and compiling.
  std::chrono::steady_clock::time_point first_time_;
  std::int64_t first_step_ = 0;
  std::int64_t last_step_ = 0;
  /// The columns that it now covers.
  std::size_t covered_ = 0;
};

}  // namespace jiffy::train
