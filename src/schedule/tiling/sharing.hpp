#pragma once

#include <cstdint>
#include <functional>

#include "schedule/builder.hpp"

namespace jiffy::schedule {

/// Has `launch` append a tiled call that takes about so many cycles: whole, or if it repays several
/// threads, as a parallel loop over one of its parallel axes and then what is left of that axis.
/// Every sum keeps its order, so the threads change no result.
/// `packed` has a bit for each access that `launch` will copy first.
void share_among_threads(Call call, double cycles, std::uint64_t packed, Builder& builder,
                         const std::function<void(Call)>& launch);

}  // namespace jiffy::schedule
