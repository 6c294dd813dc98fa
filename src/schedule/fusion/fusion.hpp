#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "schedule/fusion/trees.hpp"

// Groups trees into kernels, in one sweep.
//
// A tree may join the group of one of its leaves, if it reads that group's values only at the
// position being computed. That one rule gives a contraction its epilogue, an optimiser its fused
// update, and a row its chain of reductions. Failing that, it may join a sibling of the same shape.
//
// No cycle can form, so no reachability is asked: a tree joins a group only if its other leaves
// come earlier, or if nothing reads from the group yet, which then moves to the end.

namespace jiffy::schedule {

/// A value that a tree reads, and at which position.
struct Leaf {
  graph::NodeId node;
  graph::View at;
};

/// A root, as placed in its group. Views are from the group's axes.
struct Member {
  graph::NodeId node;
  /// To the loops of its `Domain`.
  graph::View loops;
  /// To its own axes.
  graph::View result;
  /// What it reads from outside the group.
  std::vector<Leaf> leaves;
  /// The first pass in which its value is there to use.
  int pass = 0;
  /// The instructions that it would take to compute again.
  int cost = 0;
  /// Whether it is written to memory.
  bool stored = false;
};

/// One kernel's worth of trees, or one node that is not fused.
struct Group {
  /// The node that is not fused, if any.
  graph::NodeId step = graph::kNoNode;
  /// None is 1.
  Shape extents;
  AxisSet reduced = 0;
  std::vector<Member> members;
  /// Whether a cheap row value may be computed again in a later pass.
  bool recomputes = true;

  /// Whether the member varies along the reduced axes.
  bool is_row(const Member& member) const;
  /// Whether work in this pass loads the member from memory. Otherwise a row value from an earlier
  /// pass is computed again.
  bool reloads(const Member& member, int pass) const;
};

struct Fusion {
  std::vector<Role> roles;
  /// In the order that they run.
  std::vector<Group> groups;
};

/// The graph must be optimised, and none of its outputs a view or a constant.
Fusion fuse(const graph::Graph& graph, std::span<const std::uint8_t> innermost_axes,
            const Policy& policy);

}  // namespace jiffy::schedule
