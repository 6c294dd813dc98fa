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
  /// The instruction set that `native` emits: "avx512" or "avx2" (`JIFFY_ISA`). By default, the
  /// best that the CPU has. It decides the order of a sum's terms, and so its last bits.
  std::string isa = {};
};

}  // namespace jiffy
