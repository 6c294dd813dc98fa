#pragma once

#include <chrono>
#include <jiffy/jiffy.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

/// What a workload measures. Loading or making the data is never timed.
struct Figures {
  /// Tracing, compiling and the first step, in a process that has compiled nothing yet.
  double first_s = 0;
  /// One step in the steady state.
  double step_us = 0;
  /// `first_s` and the rest of the first run.
  double total_s = 0;
  /// The last step's loss, a matrix product's GFLOP/s, or else the checksum.
  double result = 0;
  /// The sum of the squares of the final weights, or of the outputs.
  double checksum = 0;
};

class Stopwatch {
 public:
  /// Once a GPU has done what was queued.
  double seconds() const {
    jiffy::synchronize();
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

double median(std::vector<double> values);

double sum_of_squares(std::span<const jiffy::Tensor> tensors);

/// Its compile report and its profile, to standard error.
void print_profile(const jiffy::Program& program);

/// One JSON object on one line, with every digit of the checksum.
std::string to_json(std::string_view workload, std::string_view mode, int threads,
                    const Figures& figures);

}  // namespace bench
