#pragma once

#include <string>

namespace jiffy {

/// How to compile and run. A field left as it is takes its value from the environment variable
/// named beside it, or else from the build.
struct Options {
  /// "native" or "reference" (`JIFFY_BACKEND`).
  std::string backend = {};
  /// The most threads that a program may use, or 0 for no limit. It never changes a result.
  int threads = 0;
};

}  // namespace jiffy
