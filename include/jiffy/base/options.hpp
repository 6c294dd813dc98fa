#pragma once

#include <optional>
#include <string>

namespace jiffy {

/// How to compile and run. A field left as it is takes its value from the innermost
/// `ScopedOptions`, then from the environment variable named beside it, and then from the build.
struct Options {
  /// "native", "cc", "reference", "cuda" or "opencl" (`JIFFY_BACKEND`). The last two may name a
  /// device other than the first, as in "cuda:1".
  std::string backend = {};
  /// The most threads that a program may use (`JIFFY_THREADS`). By default, as many as the CPUs
  /// that the process may use. It never changes a result.
  int threads = 0;
  /// The instruction set of `native` and `cc`: "avx512", "avx2" or "neon" (`JIFFY_ISA`). By
  /// default, the best that the CPU has. It decides the order of a sum's terms, and so its last
  /// bits.
  std::string isa = {};
  /// If false, no operation is shared or fused, so each is an instruction of its own. Constants
  /// still fold, and unused work is still dropped (`JIFFY_OPTIMIZE`).
  std::optional<bool> optimize = {};
  /// The most times that an elementwise value may be computed where it is used, rather than
  /// stored. 0 stores every intermediate (`JIFFY_INLINE_CUTOFF`).
  std::optional<int> inline_cutoff = {};
  /// If true, a program whose result or state would hold a new NaN throws an error that names the
  /// operation that made it. Programs are then interpreted, which is slow (`JIFFY_CHECK_NAN`).
  std::optional<bool> check_nan = {};
  /// If false, no program is kept: every call and every read compiles afresh (`JIFFY_CACHE`).
  std::optional<bool> cache = {};

  bool operator==(const Options&) const = default;
};

/// Makes some options this thread's defaults for as long as it lives. They reach work outside
/// `jit`, which takes no options, when its value is read; and a jitted function when it compiles.
/// Scopes may end in any order, but each on the thread that began it.
class ScopedOptions {
 public:
  explicit ScopedOptions(const Options& options);
  ScopedOptions(const ScopedOptions&) = delete;
  ScopedOptions& operator=(const ScopedOptions&) = delete;
  ~ScopedOptions();

 private:
  Options options_;
};

}  // namespace jiffy
