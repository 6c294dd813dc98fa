#pragma once

#include "schedule/builder.hpp"

namespace jiffy::schedule {

/// Chooses a call's loop order, lanes and register tile, and appends it. A contraction may become
/// several launches, which pack its operands and take it a cache block at a time.
void tile_and_launch(Call call, Builder& builder);

/// Likewise for a `Call::copy`, unless it would change nothing.
void launch_copy(const Location& to, const Location& from, Dims shape, DType dtype,
                 Builder& builder, graph::Fn combine = graph::Fn::copy);

}  // namespace jiffy::schedule
