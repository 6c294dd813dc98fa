#include "running.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "jiffy/tensor/handle.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::python {
namespace {

/// Once Python is exiting, it ends a daemon thread that asks for the GIL by unwinding it, which
/// would abort the process.
[[noreturn]] void wait_for_exit() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace

Running::Running(ReleaseGil when)
    : when_(when),
      check_([this] { poll(); }, std::chrono::milliseconds(when == ReleaseGil::now ? 50 : 10)) {
  if (when == ReleaseGil::now) release_gil();
}

void Running::release_gil() {
  if (!has_released()) thread_ = PyEval_SaveThread();
}

void Running::poll() {
  take_gil();
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  release_gil();
  if (when_ == ReleaseGil::briefly) take_gil();
}

void Running::take_gil() noexcept {
  if (!has_released()) return;
  try {
    PyEval_RestoreThread(std::exchange(thread_, nullptr));
  } catch (...) {
    wait_for_exit();
  }
}

WithGil::WithGil() noexcept {
  try {
    state_ = PyGILState_Ensure();
  } catch (...) {
    wait_for_exit();
  }
}

void compute(std::span<const Tensor> tensors) {
  if (std::ranges::all_of(tensors, detail::is_ready)) return;
  Running running(ReleaseGil::if_long);
  detail::evaluate(tensors, [&] { running.release_gil(); });
}

}  // namespace jiffy::python
