#pragma once

#include "runtime/executable.hpp"

namespace jiffy::reference {

/// Interprets the graph as it was recorded, one node and one element at a time. It shares no pass
/// with the other back ends, and its sums are all but exact, so it is the oracle for them.
extern const runtime::Backend kBackend;

}  // namespace jiffy::reference
