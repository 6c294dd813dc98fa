#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "jiffy/runtime/compile_report.hpp"
#include "jiffy/runtime/profile.hpp"

namespace jiffy::runtime {

/// A program's instructions, as a profile starts out.
struct Outline {
  Profile profile;
  /// For each instruction, the number under which the program tells a `Stopwatch` of it.
  std::vector<std::size_t> sites;
};

/// What one compile did, for whoever is listening: a `CompileRecorder`, `JIFFY_LOG`, `JIFFY_DUMP`
/// or a `Program`. With none of them it keeps nothing. The clock starts when it is made.
class Journal {
 public:
  /// `is_wanted` is for a `Program`, which wants everything.
  explicit Journal(bool is_wanted = false);

  bool is_kept() const { return is_kept_; }
  /// Whether listings and an outline are wanted too.
  bool is_detailed() const { return is_detailed_; }

  /// `nodes` is the size of what the phase has made.
  void end_phase(const char* name, std::size_t nodes);
  void add_rewrite(const char* name, std::size_t count);

  /// Calls `work()` if details are wanted. Its time counts towards no phase.
  template <class Work>
  void add_detail(Work work) {
    if (!is_detailed_) return;
    const Clock::time_point start = Clock::now();
    work();
    phase_start_ += Clock::now() - start;
  }
  template <class Print>
  void add_listing(Listing which, Print print) {
    add_detail([&] { listings_[static_cast<std::size_t>(which)] = print(); });
  }
  /// Empty if the back end has no such stage.
  const std::string& listing(Listing which) const {
    return listings_.at(static_cast<std::size_t>(which));
  }

  /// Completes the report, and tells the listeners.
  void close(const char* backend, const graph::Graph& traced);

  CompileReport report;
  Outline outline;

 private:
  using Clock = std::chrono::steady_clock;

  void dump() const;

  bool is_detailed_;
  bool is_kept_;
  Clock::time_point phase_start_;
  std::array<std::string, 5> listings_;
};

}  // namespace jiffy::runtime
