#pragma once

#include <cstdint>
#include <span>

#include "jiffy/runtime/interrupt.hpp"
#include "jiffy/tensor/tensor.hpp"
#include "package.hpp"

namespace jiffy::python {

/// When to let other Python threads run.
enum class ReleaseGil : std::uint8_t {
  now,
  /// From when a loop has run for a while. Taking the GIL back can cost a whole switch interval,
  /// which a call of a microsecond should not risk.
  if_long,
  /// Only for a moment, now and then in a long loop, so the code may use Python.
  briefly,
};

/// While it lives, Python's signal handlers run during long loops, so Ctrl-C stops them.
class Running {
 public:
  explicit Running(ReleaseGil when = ReleaseGil::now);
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { take_gil(); }

  /// From now on, if it has not already.
  void release_gil();
  bool has_released() const { return thread_ != nullptr; }

 private:
  void poll();
  void take_gil() noexcept;

  ReleaseGil when_;
  PyThreadState* thread_ = nullptr;
  InterruptCheck check_;
};

/// Holds the GIL, whether or not this thread did. Code under it that may run a program needs a
/// `Running` of its own.
class WithGil {
 public:
  WithGil() noexcept;
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = {};
};

/// Runs any pending work behind these, without the GIL if it is long. They must not be Python's own
/// handles, to which another thread could assign.
void compute(std::span<const Tensor> tensors);

}  // namespace jiffy::python
