#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "graph/graph.hpp"
#include "tensor/linearize.hpp"

namespace jiffy::detail {

/// A traced function. The graph's parameters are its inputs, and then what it captured.
struct Recording {
  graph::Graph graph;
  std::vector<Tensor> captured;
};

/// Adds a literal to a graph, as a constant or as a complex number of two.
graph::NodeId add_literal(graph::Graph& graph, const Node& literal);

/// Turns a trace's nodes into a graph; or without a trace, pending ones. Other work that they use
/// is captured, unless it costs nothing to repeat.
class Draft {
 public:
  explicit Draft(std::uint64_t trace = 0, bool compiles_literals_in = false)
      : trace_(trace), compiles_literals_in_(compiles_literals_in) {}

  /// Inputs come before anything is set aside.
  const Tensor& add_input(Tensor input) { return inputs_.emplace_back(std::move(input)); }

  /// Writes down these nodes, given in the order that they were recorded, and all that led to them.
  /// Those then lose their inputs, so no tape may be open. A long trace can thus reuse the memory
  /// of a few nodes, while they are in the cache. The finished graph has the same nodes.
  void set_aside(std::vector<Tensor> nodes);

  Recording finish(std::span<const Tensor> effects, std::span<const Tensor> outputs) &&;

 private:
  struct Written {
    /// So that no other node takes its address.
    Tensor handle;
    graph::NodeId id;
  };

  bool is_written(const Node& node) const { return node.drafted && written_.contains(&node); }
  bool is_new_work(const Node& node) const;
  Linearizer find_new_work(std::span<const Tensor> roots) const;
  /// Adds it to the graph, and returns each node's id there, by `index_of`.
  std::vector<graph::NodeId> write(const Linearizer& work, bool shares_arithmetic);
  graph::NodeId write_source(Node& node);

  std::uint64_t trace_;
  bool compiles_literals_in_;
  std::vector<Tensor> inputs_;
  std::optional<Recording> recording_;
  /// The nodes that were still held when they were set aside, and the captures so far.
  std::unordered_map<const Node*, Written> written_;
};

}  // namespace jiffy::detail
