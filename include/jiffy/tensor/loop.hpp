#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

struct ScanOptions {
  /// The number of steps. Needed only when `xs` holds no tensor.
  std::optional<std::int64_t> length = {};
  /// Runs from the last position to the first. Outputs stay at their inputs' positions.
  bool reverse = false;
};

namespace detail {

/// A function over trees, as the transforms see it: from leaves to leaves.
using LeafFunction = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

/// `scan` over flat lists. `body` takes one step's carries and then its slices, and returns the
/// next carries and then its outputs. Returns the last carries and then the stacked outputs.
std::vector<Tensor> scan_leaves(const LeafFunction& body, std::span<const Tensor> carries,
                                std::span<const Tensor> xs, const ScanOptions& options);

}  // namespace detail
}  // namespace jiffy
