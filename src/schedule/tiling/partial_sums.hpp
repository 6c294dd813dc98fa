#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "schedule/builder.hpp"

// Cuts a kernel of one pass in two: its reductions, which go to memory, and what follows from them.

namespace jiffy::schedule {

using Launcher = std::function<void(Call)>;

/// The call's point stores, with its reductions read from these places, in order. What varies along
/// the reduced axes there is reduced again.
Call after_reductions(const Call& call, std::span<const Location> results);

/// Launches about so many parts of the reductions side by side, and then the rest. Does nothing,
/// and returns false, unless the kernel has one pass.
bool launch_in_parts(const Call& call, std::int64_t parts, Builder& builder,
                     const Launcher& launch);

}  // namespace jiffy::schedule
