#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "schedule/program.hpp"

namespace jiffy::schedule {

/// How a node's value comes to be.
enum class Role : std::uint8_t {
  /// It is in memory without a kernel of its own making: a parameter, or the result of a step that
  /// is not fused (a reshape, update, gather, scatter, argsort or scan). So is an observe node.
  given,
  /// It is computed where it is used: a view, a constant, an iota, or elementwise work whose uses
  /// do not repeat it. That has one use, or is cheap and within the inlining cutoff.
  inlined,
  /// It is computed once, along with the tree of inlined nodes under it.
  root,
};

/// Whether it is a gather that a kernel makes, as it would a map of the indices: one of single
/// elements, which cannot fail.
bool is_fused_gather(const graph::Graph& graph, graph::NodeId id);

/// Cuts a graph into trees of bounded size, so recursion over one is safe.
std::vector<Role> assign_roles(const graph::Graph& graph, const Policy& policy);

/// The loops that compute a root.
struct Domain {
  Domain(const graph::Graph& graph, graph::NodeId root);

  Shape extents;
  AxisSet reduced = 0;
  /// From the loops to the root's own axes.
  graph::View result;
  /// From the loops to its first input and its second. The rest are like the first.
  graph::View first;
  graph::View second;

  const graph::View& input(std::size_t position) const { return position == 1 ? second : first; }
};

/// Whether a tree computes the node itself, rather than reading its value.
inline bool is_interior(const graph::Graph& graph, const std::vector<Role>& roles,
                        graph::NodeId id) {
  // An iota is a root only for the sake of a step that needs it in memory.
  return roles[id] == Role::inlined || graph.op(id) == graph::Op::iota;
}

}  // namespace jiffy::schedule
