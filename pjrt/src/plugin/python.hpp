#pragma once

#include <cstdint>
#include <exception>

#include "jiffy/transform/primitives.hpp"

// The plugin is also a Python extension, which is how programs reach callbacks and Ctrl-C.

namespace jiffy::pjrt {

/// Python has an exception such as `KeyboardInterrupt` to raise, as soon as it runs again.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// The callback that `jiffy_jax` gave this number while it lowered a program. The result keeps it
/// alive. A call throws `Interrupted`, or else a `std::runtime_error` with Python's traceback.
primitives::HostFunction python_callback(std::int64_t number);

/// Runs the handlers of any signals, if this is Python's main thread. Throws `Interrupted` if one
/// raises an exception.
void check_signals();

}  // namespace jiffy::pjrt
