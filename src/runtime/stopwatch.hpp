#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/journal.hpp"

namespace jiffy::runtime {

/// Times a program's instructions over some runs, less what reading the clock takes.
class Stopwatch {
 public:
  explicit Stopwatch(const Outline& outline);

  /// These bracket an instruction. A site that the outline lacks is ignored.
  void start() { start_ = Clock::now(); }
  void stop(std::size_t site);

  /// The means, given how many runs there were.
  Profile finish(std::int64_t samples) &&;

 private:
  using Clock = std::chrono::steady_clock;

  Profile profile_;
  /// By site.
  std::vector<std::size_t> instructions_;
  Clock::duration overhead_ = Clock::duration::max();
  Clock::time_point origin_;
  Clock::time_point start_;
};

}  // namespace jiffy::runtime
