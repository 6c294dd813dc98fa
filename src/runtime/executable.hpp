#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "graph/graph.hpp"
#include "jiffy/base/options.hpp"

namespace jiffy::runtime {

class Journal;
class Stopwatch;

/// A compiled computation. It may be run from many threads at once.
class Executable {
 public:
  Executable() = default;
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  virtual ~Executable() {
    if (total_ != nullptr) --*total_;
  }

  /// `arguments` holds the first element of each parameter, and then of each output. A state output
  /// is given its parameter's address, and nothing else may overlap an output. If this throws, no
  /// state has been written.
  virtual void run(std::span<std::byte* const> arguments) const = 0;
  /// As `run`, on this thread alone, timing each instruction.
  virtual void run_timed(std::span<std::byte* const> arguments, Stopwatch& stopwatch) const = 0;

  /// Counts it in a total, for as long as it lives.
  void count_in(std::atomic<std::int64_t>& total) { ++*(total_ = &total); }

 private:
  std::atomic<std::int64_t>* total_ = nullptr;
};

/// Whether a back end can run on this machine, and why.
struct Availability {
  bool usable = false;
  std::string reason;
};

struct Backend {
  const char* name;
  Availability (*availability)();
  /// The options have had their defaults filled in.
  std::unique_ptr<Executable> (*compile)(const graph::Computation&, const Options&, Journal&);
  /// A slower check, if `availability` cannot tell for sure. It is passed before a fallback.
  Availability (*trial)() = nullptr;

  Availability tried() const { return trial == nullptr ? availability() : trial(); }
};

[[noreturn]] void fail_index(std::int64_t index, std::int64_t extent, const graph::Lookup& lookup);

/// A run-time index counted from the front. Throws if what it names is out of range.
inline std::int64_t checked_index(std::int64_t index, std::int64_t extent,
                                  const graph::Lookup& lookup) {
  const std::int64_t first = index < 0 && lookup.wraps ? index + extent : index;
  if (first < 0 || first >= extent || first > extent - lookup.width) {
    fail_index(index, extent, lookup);
  }
  return first;
}

}  // namespace jiffy::runtime
