#pragma once

#include "kernel/procedure.hpp"
#include "schedule/program.hpp"

namespace jiffy::schedule {

/// Reorders a procedure so that long chains of instructions take turns.
///
/// A core looks only about a hundred waiting instructions ahead, and a random number or a math
/// function takes more, so it would run them one after another. This simulates a core that looks
/// further, and holds no more values than the registers do. Loads and effects keep their order, and
/// nothing moves past a call or out of its region.
void interleave(kernel::Procedure& procedure, const Target& target);

}  // namespace jiffy::schedule
