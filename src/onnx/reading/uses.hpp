#pragma once

#include <cstdint>
#include <vector>

#include "onnx/graph.hpp"

namespace jiffy::onnx {

/// What a value is needed for, as a set of bits. `Operator::inputs` says what each means.
using Roles = std::uint8_t;
inline constexpr Roles kAsData = 1;
inline constexpr Roles kAsWeight = 2;
inline constexpr Roles kAsFirstState = 4;
inline constexpr Roles kAsStatistic = 8;
inline constexpr Roles kAsSetting = 16;
/// Data that is added to a matrix product.
inline constexpr Roles kAsBias = 32;
/// Data through which no derivative passes, as for a comparison, or on the way to an index.
inline constexpr Roles kAsDecision = 64;
/// Those through which a value could be trained.
inline constexpr Roles kTrainedRoles = kAsData | kAsWeight | kAsFirstState;

/// One place that reads a constant.
struct Use {
  Operand* operand;
  Roles roles;
};

/// Goes backwards through a graph, to find what each constant is needed for. On the way it drops
/// the nodes and outputs that nothing needs, and notes where each value is last read.
std::vector<Use> find_uses(Graph& graph);

}  // namespace jiffy::onnx
