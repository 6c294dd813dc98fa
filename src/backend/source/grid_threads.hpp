#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/source/routines.hpp"
#include "schedule/program.hpp"

namespace jiffy::source {

/// What a thread leaves in place of a step in its report: that all went well, or that it has come
/// to as many polls as it had fuel for.
inline constexpr std::int64_t kNoFailure = -1;
inline constexpr std::int64_t kOutOfFuel = -2;

/// A GPU's kernel for a parallel loop, whose threads take the turns in rotation, and run a
/// procedure for each. Its arrays are the reports, and then the `roots`. Its numbers are how many
/// threads there are, and each turn's fuel.
struct GridThreads {
  std::string text;
  /// The slots that it reaches memory through.
  std::vector<std::size_t> roots;
  /// If so, each thread needs private memory of its own.
  bool writes_private = false;
  /// If so, each thread writes a report of two int64s: a step, and the index that was bad.
  bool can_fail = false;
};

/// The kernels that the procedure launches must be defined before it, by `print_function`.
GridThreads print_grid_threads(const std::string& name, const schedule::Program& program,
                               const kernel::Procedure& procedure, int threads, bool takes_fuel,
                               Routines& routines);

}  // namespace jiffy::source
