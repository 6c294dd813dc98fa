#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "graph/graph.hpp"
#include "optimize/ranges.hpp"
#include "optimize/simplify.hpp"

// The sweep behind `simplify`. Its rules are in the files that the comments below name.

namespace jiffy::optimize {

using graph::Fn;
using graph::Graph;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;
using graph::View;

/// The list of the parameters' ranges may stop early.
Graph simplified(const Graph& graph, std::vector<Range> parameters, Routines routines,
                 Rewrites& rewrites);

/// An `id` is a node of the source, and any other node is one of `out`.
class Simplifier {
 public:
  /// It adds to `out`. An expansion's nodes are of the composite's stage.
  Simplifier(const Graph& source, Graph& out, Ranges& ranges, Routines routines, Rewrites& rewrites,
             graph::Stage least_stage = graph::Stage::none)
      : in_(source),
        out_(out),
        ranges_(ranges),
        renamed_(source.size()),
        routines_(routines),
        rewrites_(rewrites),
        least_stage_(least_stage) {}

  /// Returns the outputs. The parameters are the `arguments`, or if there are none, new ones.
  std::vector<NodeId> run(std::span<const NodeId> arguments = {}) &&;

 private:
  bool is_constant(NodeId node) const { return out_.op(node) == Op::constant; }

  // simplify.cpp
  NodeId rewrite(NodeId id, const NodeIds& inputs);
  NodeId keep(NodeId id, const NodeIds& inputs);
  NodeId composite(NodeId id, const NodeIds& inputs);
  NodeId dissolve(NodeId id, const NodeIds& inputs);
  NodeId result(NodeId id, const NodeIds& inputs);
  NodeId map(Fn fn, const NodeIds& inputs, Dims shape, DType dtype);
  NodeId untouched_base(NodeId id, const View& part, Dims shape) const;
  NodeId view(NodeId source, View part, Dims shape);
  NodeId reshape(NodeId source, Dims shape);
  NodeId sum_of_one(NodeId id, NodeId term);
  NodeId reduce(NodeId id, const NodeIds& inputs);
  NodeId contract(NodeId id, const NodeIds& inputs);

  // simplify_integers.cpp
  std::optional<NodeId> on_whole_numbers(Fn fn, const NodeIds& inputs, Dims shape, DType dtype);
  std::optional<NodeId> beside_constant(Fn fn, NodeId x, NodeId constant);
  std::optional<NodeId> by_ranges(Fn fn, NodeId a, NodeId b, Dims shape);

  // simplify_lookups.cpp
  bool passes(NodeId id, NodeId indices);
  NodeId check(NodeId id, const NodeIds& inputs);
  NodeId lookup(NodeId id, const NodeIds& inputs);
  std::optional<NodeId> guarded_write(const NodeIds& inputs, Dims shape);
  NodeId write_if(NodeId mask, bool wanted, NodeId scatter, NodeId array);

  // simplify_loops.cpp
  NodeId loop(NodeId id, NodeIds inputs);
  Graph shaped_as_outputs(const Graph& body, std::size_t carries, std::vector<Range> known) const;

  const Graph& in_;
  Graph& out_;
  Ranges& ranges_;
  std::vector<NodeId> renamed_;
  /// The results of the nodes with bodies that are gone.
  std::unordered_map<NodeId, std::vector<NodeId>> dissolved_;
  Routines routines_;
  Rewrites& rewrites_;
  graph::Stage least_stage_;
  /// Of the node being rewritten.
  graph::Stage stage_ = graph::Stage::none;
};

}  // namespace jiffy::optimize
