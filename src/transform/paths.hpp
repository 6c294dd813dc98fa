#pragma once

#include <vector>

#include "graph/primitive.hpp"

// Where a derivative can go, from the inputs of a node that has a body to its results.

namespace jiffy::detail {

/// Whether a derivative stops at a node of this dtype and function.
inline bool blocks_derivatives(DType dtype, graph::Fn fn) {
  return !is_floating(dtype) || fn == graph::Fn::stop_gradient;
}

/// For each result, whether a path leads to it from an input that is `reached`.
std::vector<bool> reached_results(const graph::Primitive& primitive, std::vector<bool> reached);

/// For each input, whether a path leads from it to a result that is `needed`. Either list may stop
/// after its last true entry, but a scan's inputs are all there.
std::vector<bool> needed_inputs(const graph::Primitive& primitive, std::vector<bool> needed);

}  // namespace jiffy::detail
