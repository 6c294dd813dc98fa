#pragma once

#include "runtime/journal.hpp"
#include "schedule/program.hpp"

namespace jiffy::runtime {

/// Describes each step that does work. Its site is its place among the steps. The program must
/// have been scheduled with `Policy::explains`.
Outline outline_of(const schedule::Program& program, const graph::Computation& computation);

/// Describes each node that computes something, for an interpreter. Its site is its id.
Outline outline_of(const graph::Computation& computation);

}  // namespace jiffy::runtime
