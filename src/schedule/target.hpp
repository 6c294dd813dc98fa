#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "kernel/expand.hpp"

// What the scheduler is told, besides the graph.

namespace jiffy::schedule {

/// What the user has asked of the scheduler.
struct Policy {
  bool fuses = true;
  /// As in `Options`.
  std::optional<int> inline_cutoff = {};
  bool explains = false;
};

/// What the scheduler must know of a GPU.
struct Gpu {
  /// A power of two.
  int group_threads = 256;
  /// How many threads keep it busy.
  std::int64_t busy_threads = 1 << 16;
  /// Whether the vendor's library is there to multiply matrices. Only a large product asks.
  std::function<bool()> has_library = [] { return false; };
};

/// What a back end compiles loops as. A C compiler finds vectors for itself.
enum class Procedures : std::uint8_t { none, of_vectors, of_scalars };

/// What the scheduler must know of a CPU, unless it names a GPU.
struct Target {
  std::int64_t vector_bytes = 32;
  /// Where this is more, each kernel takes whichever width suits it.
  std::int64_t wide_vector_bytes = 32;
  int vector_registers = 16;
  std::int64_t level1_bytes = 32 << 10;
  std::int64_t level2_bytes = 512 << 10;
  /// How many threads a kernel may be shared among, which changes no result. A back end leaves it
  /// 0, for the options to decide.
  int threads = 0;
  /// If set, it bounds `threads`. It asks the system, so only a large kernel calls it.
  int (*count_cpus)() = nullptr;
  /// Scales the least work that repays a loop or a thread. Tests lower it, so that small programs
  /// take the paths that large ones do.
  double overhead_scale = 1;
  /// For tests that put guard pages round each temporary. If this is set, the temporaries are
  /// further arguments, after the outputs, and their sizes are appended here.
  std::vector<std::int64_t>* temporary_bytes = nullptr;
  const Gpu* gpu = nullptr;
  Procedures procedures = Procedures::none;
  kernel::Math math = kernel::Math::expanded;
  /// Whether `runtime/runner` will be there, for parallel loops and routines. Without it, every
  /// loop and shuffle is in a procedure.
  bool has_runner = false;

  /// What a procedure's values fill. Those of scalars have one lane, whatever their dtype.
  std::int64_t procedure_bytes() const {
    return procedures == Procedures::of_scalars ? 4 : vector_bytes;
  }

  /// Less work than this is not worth handing to another thread.
  double least_shared_cycles() const { return 25'000 * overhead_scale; }
};

/// One of a GPU's threads.
inline constexpr Target kGpuThread{.vector_bytes = 16,
                                   .wide_vector_bytes = 16,
                                   .threads = 1,
                                   .procedures = Procedures::of_scalars,
                                   .math = kernel::Math::expanded_with_flush};

}  // namespace jiffy::schedule
