#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

namespace jiffy {

/// What one compile did. Which phases and rewrites there are may change between versions.
struct CompileReport {
  struct Phase {
    std::string name;
    double seconds = 0;
    /// The size of what it made: a graph's nodes, a program's steps, or the kernels' operations.
    std::size_t nodes = 0;
  };
  struct Rewrite {
    std::string name;
    std::size_t count = 0;
  };

  std::string backend = {};
  /// In the graph as it was traced.
  std::size_t nodes = 0;
  /// In order. "trace" is there only under `jit`.
  std::vector<Phase> phases = {};
  std::vector<Rewrite> rewrites = {};
  /// The memory that a run needs besides its arguments and results. `reference` plans none.
  std::int64_t planned_bytes = 0;
  /// How many times the traced graph repeats one step, if that is enough to call for `scan`; or 0.
  std::size_t repeats = 0;

  /// Of all the phases.
  double seconds() const;
};

std::string to_string(const CompileReport& report);
std::ostream& operator<<(std::ostream& out, const CompileReport& report);

/// Collects a report for each program that this thread compiles while it lives, under `jit` or not.
class CompileRecorder {
 public:
  CompileRecorder();
  CompileRecorder(const CompileRecorder&) = delete;
  CompileRecorder& operator=(const CompileRecorder&) = delete;
  ~CompileRecorder();

  const std::vector<CompileReport>& reports() const { return reports_; }

 private:
  /// A recorder is often declared const, and compiles add to it all the same.
  mutable std::vector<CompileReport> reports_;
};

/// A stage of a compile, as text. What the text holds is for people, and may change.
enum class Listing : std::uint8_t {
  /// The graph before optimisation, and after.
  traced,
  optimized,
  /// The optimised graph, in the DOT language.
  graphviz,
  /// The steps of the program, and each kernel's loops.
  kernels,
  /// What the back end generated.
  code,
};

}  // namespace jiffy
