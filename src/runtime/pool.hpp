#pragma once

#include <cstdint>
#include <functional>

namespace jiffy::runtime {

/// Calls `work(turn)` for each turn below `count`, on this thread and up to `threads - 1` of the
/// process's pool, which grows to that size. While another caller has the pool, this one works
/// alone. If turns throw, the earliest one's exception is thrown here, once all have stopped.
/// `while_waiting`, which must not throw, is called now and then if others are long in finishing.
void parallel_for(int threads, std::int64_t count, const std::function<void(std::int64_t)>& work,
                  const std::function<void()>& while_waiting = {});

/// How many threads the pool has started.
int pool_size();

}  // namespace jiffy::runtime
