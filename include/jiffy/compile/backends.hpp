#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "jiffy/base/options.hpp"

namespace jiffy {

struct BackendInfo {
  std::string name;
  bool usable = false;
  /// Why it is, or is not, usable on this machine.
  std::string reason;
};

struct BackendQuery {
  /// Whether to build a small program with the C compiler, rather than only look for it.
  bool trial = false;
};

/// Every back end in this build, the preferred one first. It loads the GPUs' drivers, to ask them.
std::vector<BackendInfo> backends(const BackendQuery& query = {});

/// The name of the back end that these options select, with any device's number. Throws if it is
/// unknown or unusable.
std::string selected_backend(const Options& options = {});

/// These options, filled in from this thread's `ScopedOptions` and then from the environment.
Options selected_options(const Options& options = {});

/// The memory that a back end computes in. Those for the CPU all use the host's, where a tensor
/// goes from one to another without a copy, so they report the same figures. Each GPU has its own.
struct MemoryStats {
  /// By tensors and running programs, over all threads.
  std::int64_t bytes_in_use = 0;
  /// The most since `reset_peak_memory`.
  std::int64_t peak_bytes = 0;
  /// A running total of the bytes moved from one array to another with no arithmetic on the way. A
  /// GPU's includes those moved to and from the host.
  std::int64_t copied_bytes = 0;
};

/// An empty name stands for the default back end, here and below.
MemoryStats memory_stats(const std::string& backend = {});
/// Lowers the peak to what is in use.
void reset_peak_memory(const std::string& backend = {});

/// Waits for what has been queued on a GPU, as timing it must. Reading a value waits by itself, and
/// a back end on the CPU queues nothing.
void synchronize(const std::string& backend = {});

struct BackendState {
  std::string name = {};
  std::string device = {};
  /// How many streams it can run at once, and how many threads it has started to do so.
  int streams = 1;
  int threads_started = 0;
  /// Those that jitted functions and the threads' caches hold.
  std::int64_t cached_programs = 0;
  MemoryStats memory = {};
};

BackendState describe_backend(const std::string& backend = {});

std::string to_string(const BackendState& state);
std::ostream& operator<<(std::ostream& out, const BackendState& state);

/// The values of `Options::isa` that this CPU can run, the preferred one first.
std::vector<std::string> usable_isas();

/// The instruction set that these options select, or "" if this CPU has none for `native`. Throws
/// if they name one that is unknown or unusable.
std::string selected_isa(const Options& options = {});

/// Those of this CPU's features that matter to a back end, in lower case: "avx2", "fma".
std::vector<std::string> cpu_features();

}  // namespace jiffy
