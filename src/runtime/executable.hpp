#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "graph/graph.hpp"
#include "jiffy/base/options.hpp"
#include "runtime/buffer.hpp"

namespace jiffy::runtime {

class Journal;
class Stopwatch;

/// An array that a program reads or writes.
struct Argument {
  /// Its first element, as the host would hold it.
  std::byte* first = nullptr;
  /// What holds that, if anything does. Only then can it stay on an accelerator.
  const Buffer* owner = nullptr;
  bool is_written = false;

  /// For a program on the CPU.
  std::byte* on_host() const {
    if (owner != nullptr) owner->fetch(is_written);
    return first;
  }
};

/// A compiled computation. It may be run from many threads at once.
class Executable {
 public:
  Executable() = default;
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  virtual ~Executable() {
    if (total_ != nullptr) --*total_;
  }

  /// `arguments` holds each parameter, and then each output. A state output
  /// is given its parameter's address, and nothing else may overlap an output. If this throws, no
  /// state has been written. With a stopwatch it runs on this thread alone, and times each
  /// instruction.
  virtual void run(std::span<const Argument> arguments, Stopwatch* stopwatch = nullptr) const = 0;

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
  /// Set if it runs on accelerators. It opens the one that a name such as "cuda:1" chooses, or
  /// throws.
  Accelerator& (*accelerator)(const std::string& name) = nullptr;

  Availability tried() const { return trial == nullptr ? availability() : trial(); }
};

[[noreturn]] void fail_index(std::int64_t index, const graph::Check& check);

/// A run-time index counted from the front. Throws if what it names is out of range.
inline std::int64_t checked_index(std::int64_t index, const graph::Check& check) {
  const std::int64_t first = index < 0 && check.wraps ? index + check.extent : index;
  if (first < 0 || first >= check.limit()) fail_index(index, check);
  return first;
}

}  // namespace jiffy::runtime
