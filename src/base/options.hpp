#pragma once

#include <cstdint>

#include "jiffy/base/options.hpp"

namespace jiffy {

/// Fills the fields that were left as they are from this thread's `ScopedOptions`, and then from
/// the environment. Those that neither gives stay so. Throws if a value is out of range.
Options with_defaults(Options options);

/// `with_defaults({})`, but quicker. It changes when this thread next asks.
const Options& default_options();

std::uint64_t hash_of(const Options& options);

/// The hash of this thread's scoped options, or 0 if it has none. It is quick.
std::uint64_t scope_hash();

}  // namespace jiffy
