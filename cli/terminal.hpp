#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace jiffy::cli {

/// What a stream can show.
struct Terminal {
  /// Whether it is a terminal that takes escape sequences.
  bool interactive = false;
  bool unicode = false;
  bool color = false;
  int columns = 80;
};

Terminal terminal_of(int descriptor);

/// The text with each control character replaced by a space.
std::string one_line(std::string text);

/// A bar on standard error, if that is a terminal. It is erased at the end of its life.
class ProgressBar {
 public:
  ProgressBar(std::int64_t epochs, std::int64_t steps_per_epoch);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Cheap enough to call after every step, because it redraws only now and then.
  void set_steps_done(std::int64_t steps);
  void set_loss(double loss);

 private:
  Terminal terminal_;
  std::int64_t epochs_;
  std::int64_t steps_per_epoch_;
  std::string loss_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace jiffy::cli
