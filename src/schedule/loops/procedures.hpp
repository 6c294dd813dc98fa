#pragma once

#include <vector>

#include "kernel/procedure.hpp"
#include "schedule/program.hpp"

namespace jiffy::schedule {

/// A procedure for each serial loop that repeats, and for each long shuffle, unless another
/// procedure covers it. Parallel loops stay with the runtime, so their bodies have their own. A GPU
/// has one only for the body of each loop that is by threads.
///
/// The program must have its `uses`. A procedure has the effect of its steps on every buffer that
/// outlasts them, but for the order of a sum's terms. If it fails, it may leave any of them
/// unwritten.
std::vector<kernel::Procedure> write_procedures(const Program& program, const Target& target);

}  // namespace jiffy::schedule
