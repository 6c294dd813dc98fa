#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "jiffy/plot/text.hpp"
#include "jiffy/train/options.hpp"

namespace jiffy::cli {

/// Writes to standard output, or throws.
void print(std::string_view text);

/// Writes one line to standard error, after the program's name.
void complain(const std::string& message);
void warn(const std::string& message);

/// A bar on standard error, if that is a terminal. It is erased at the end of its life.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  bool is_shown() const { return terminal_.interactive; }

  /// Cheap enough to call after every step, because it redraws only now and then.
  void after_step(const train::Progress& progress);
  void after_epoch(const train::Progress& progress);

 private:
  plot::Terminal terminal_ = plot::terminal_of(2);
  std::string loss_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace jiffy::cli
