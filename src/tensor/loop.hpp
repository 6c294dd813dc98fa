#pragma once

#include <span>
#include <vector>

#include "graph/primitive.hpp"
#include "jiffy/tensor/loop.hpp"

namespace jiffy::detail {

/// Records any kind of loop, as `scan_leaves` does. It fills in the counts of `loop` itself.
/// `operation` names it in errors.
///
/// Where a gradient may follow, a loop of several steps also stacks the carries that each step
/// began with: for each, one of the body's ys is its parameter. If none is taken, those are pruned.
std::vector<Tensor> record_loop(const char* operation, graph::Scan loop, const LeafFunction& body,
                                std::span<const Tensor> carries, std::span<const Tensor> xs = {});

}  // namespace jiffy::detail
