#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace jiffy::detail {

/// The carries of a loop whose values its gradient reads, in order. Any value will do for the
/// others: it reaches no partial derivative, index or guard. A running total and an array that is
/// only written to are such carries.
///
/// A backward step records the outputs in `seeded`, which are positions among the loop's inputs. If
/// it `runs_whole`, as a branch on the loop's guard does, it records everything.
std::vector<std::size_t> read_carries(const graph::Primitive& loop,
                                      std::span<const std::size_t> seeded, bool runs_whole);

}  // namespace jiffy::detail
