#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"

namespace jiffy::detail {

/// What a gradient does with a node: nothing; records it, to go back through; or reads its value.
enum class Use : std::uint8_t { none, recorded, read };

/// The use that a loop's gradient has for each node of the body. Any value will do for a carry that
/// is not read: it reaches no partial derivative, index or guard. A running total and an array that
/// is only written to are such carries.
///
/// A backward step records the outputs in `seeded`, which are positions among the loop's inputs. If
/// it `runs_whole`, as a branch on the loop's guard does, it records everything.
std::vector<Use> gradient_uses(const graph::Primitive& loop, std::span<const std::size_t> seeded,
                               bool runs_whole);

}  // namespace jiffy::detail
