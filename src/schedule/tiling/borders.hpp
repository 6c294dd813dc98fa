#pragma once

#include "schedule/builder.hpp"
#include "schedule/tiling/register_tile.hpp"

namespace jiffy::schedule {

/// Appends a contraction. Where enough of its terms lie in a `Border`, it goes in pieces, each of
/// which leaves out those that it would take from there. The lanes' axis is never cut.
void launch_within_borders(Call call, const RegisterTile& tile, Builder& builder);

}  // namespace jiffy::schedule
