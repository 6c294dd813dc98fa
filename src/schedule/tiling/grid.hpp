#pragma once

#include "schedule/builder.hpp"

namespace jiffy::schedule {

/// Spreads a call over a GPU's threads, and appends it. A long sum with few results becomes two
/// launches, and a large product of matrices goes to the vendor's library.
void launch_on_grid(Call call, Builder& builder);

}  // namespace jiffy::schedule
