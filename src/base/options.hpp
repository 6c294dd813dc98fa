#pragma once

#include "jiffy/base/options.hpp"

namespace jiffy {

/// Fills the fields that were left as they are from this thread's `ScopedOptions`, and then from
/// the environment. Those that neither gives stay so. Throws if a value is out of range.
Options with_defaults(Options options);

}  // namespace jiffy
