#pragma once

#include <cstdint>

#include "schedule/program.hpp"

namespace jiffy::runtime {

/// What a procedure's code shares with the runner that calls it. The code is a `KernelFunction`
/// with two accesses: the program's slots, and this.
struct Host {
  static constexpr std::int64_t kNoStep = -1;

  /// How many more times the code may come to a `poll` before it calls `serve`. After that call, 0
  /// tells it to return.
  std::int64_t countdown = 0;
  /// The step that `serve` is to carry out, or none for a poll.
  std::int64_t step = kNoStep;
  /// The code sets these and returns, if an index is out of range.
  std::int64_t bad_step = kNoStep;
  std::int64_t bad_index = 0;
  /// The code adds what the kernels that it launches copy.
  std::int64_t copied_bytes = 0;
  /// The program's, for those kernels.
  const schedule::Address* arguments = nullptr;
  /// No exception can pass through generated code.
  void (*serve)(Host&) noexcept = nullptr;
};

}  // namespace jiffy::runtime
