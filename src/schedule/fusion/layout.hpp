#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "schedule/call.hpp"

namespace jiffy::schedule {

/// For each node, the axis to store innermost, where a vector's lanes will want to run.
///
/// Axes that elementwise work, views, reshapes and reductions tie together form a class, and should
/// be innermost together or not at all. Contractions tie only their windows, since they can change
/// layout as they go. Arrays whose layout is fixed vote for their innermost axis's class.
/// Contractions and reductions vote for their last axis's or, if that would fill the
/// lanes badly, for a longer one's. So a narrow network has its batch innermost, forwards and
/// backwards. An output is row-major, unless `outputs` gives it a place.
std::vector<std::uint8_t> choose_innermost_axes(const graph::Graph& graph,
                                                std::span<const Location> parameters,
                                                const Target& target,
                                                std::span<const Location* const> outputs = {});

/// If a contraction is of overlapping windows with a filter that is smaller than their count: which
/// of its inputs is the windows.
std::optional<std::size_t> convolved_input(const graph::Graph& graph, graph::NodeId id);

/// Row-major, but for one axis moved innermost, with `gap` unused elements after each run of it.
Strides strides_with_innermost(Dims shape, std::size_t innermost, std::int64_t gap = 0);

/// Those of a stored value. A tile reads across many runs of an axis that has been moved, such as a
/// batch, so they get a gap if they would otherwise evict each other from the cache.
Strides stored_strides(Dims shape, DType dtype, std::size_t innermost, const Target& target);

/// Those of a loop's carry. One with rows too short for a vector has its longest axis innermost, if
/// the loop is long enough to repay moving it, and computes it afresh on each turn.
Strides carried_strides(const graph::Graph& body, const graph::Scan& loop, std::size_t carry,
                        const Target& target);

}  // namespace jiffy::schedule
