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
  Stopwatch(const Outline& outline, std::int64_t samples);

  /// These bracket an instruction. A site that the outline lacks is ignored.
  void start() { start_ = Clock::now(); }
  void stop(std::size_t site);

  void end_sample() { ++sample_; }
  Profile finish() &&;

 private:
  using Clock = std::chrono::steady_clock;

  Profile profile_;
  /// By site.
  std::vector<std::size_t> instructions_;
  /// By instruction, and then by sample.
  std::vector<double> seconds_;
  std::size_t sample_ = 0;
  Clock::duration overhead_ = Clock::duration::max();
  Clock::time_point origin_;
  Clock::time_point start_;
};

}  // namespace jiffy::runtime
