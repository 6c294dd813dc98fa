#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/bits.hpp"
#include "graph/primitive.hpp"

namespace jiffy::graph {

using NodeId = std::uint32_t;
using NodeIds = SmallVector<NodeId, 4>;
inline constexpr NodeId kNoNode = ~NodeId{0};

/// A computation as a flat list of nodes, each after its inputs. Adding a node that is already
/// there returns the earlier one, so common subexpressions are shared. Effects and custom rules
/// never are.
class Graph {
 public:
  /// `expected_size` only saves reallocation. Without `shares_arithmetic`, a map, a reduction or a
  /// contraction is added as often as it is given.
  explicit Graph(std::size_t expected_size = 0, bool shares_arithmetic = true);
  /// An empty graph, for a pass to rebuild this one in.
  Graph successor() const { return Graph(size(), shares_arithmetic_); }

  /// `shape` and `inputs` must not point into this graph.
  NodeId add(const Primitive& primitive, std::span<const NodeId> inputs, Dims shape, DType dtype);
  NodeId add_parameter(Dims shape, DType dtype);
  NodeId add_constant(Bits value, Dims shape, DType dtype);
  /// A `result` node for each result of a node that has a body.
  std::vector<NodeId> add_results(NodeId id);

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  Op op(NodeId id) const { return nodes_[id].op; }
  Fn fn(NodeId id) const { return nodes_[id].fn; }
  Stage stage(NodeId id) const { return nodes_[id].stage; }
  bool is_auxiliary(NodeId id) const { return nodes_[id].is_auxiliary; }
  DType dtype(NodeId id) const { return nodes_[id].dtype; }
  std::int64_t bytes(NodeId id) const { return element_count(shape(id)) * bytes_of(dtype(id)); }
  std::size_t rank(NodeId id) const { return nodes_[id].rank; }
  Dims shape(NodeId id) const { return {words_.data() + nodes_[id].first_word, rank(id)}; }
  Dims attributes(NodeId id) const {
    return {words_.data() + nodes_[id].first_word + rank(id), nodes_[id].attribute_count};
  }
  std::span<const NodeId> inputs(NodeId id) const {
    return {edges_.data() + nodes_[id].first_input, nodes_[id].input_count};
  }
  NodeId input(NodeId id, std::size_t position) const { return inputs(id)[position]; }
  const Graph& body(NodeId id) const { return *bodies_[nodes_[id].body]; }
  Primitive primitive(NodeId id) const;

  /// Whether two nodes differ in no more than their attributes, and which their inputs are.
  bool is_same_kind(NodeId a, NodeId b) const;

  /// The one attribute of a parameter, constant, reduce or result.
  std::uint64_t attribute(NodeId id) const { return static_cast<std::uint64_t>(attributes(id)[0]); }
  /// The attributes of a view or an update.
  View view(NodeId id) const { return View::decode(attributes(id), rank(input(id, 0))); }
  Lookup lookup(NodeId id) const { return Lookup::decode(attributes(id)); }
  /// What a gather, a scatter or a check asks of its indices; and those.
  Check check(NodeId id) const;
  NodeId indices(NodeId id) const { return input(id, op(id) == Op::check ? 0 : 1); }
  Contraction contraction(NodeId id) const {
    return {attributes(id), shape(input(id, 0)), shape(input(id, 1))};
  }

  /// The shape and dtype of a result of a node that has a body.
  std::pair<Shape, DType> result_type(NodeId id, std::size_t position) const;

  const std::vector<NodeId>& parameters() const { return parameters_; }
  std::vector<NodeId> outputs;
  /// The nodes that must run even if nothing uses them.
  const std::vector<NodeId>& effects() const { return effects_; }
  bool has_effects() const { return !effects_.empty(); }
  /// Whether any node does, as `Primitive::has_rules`.
  bool has_rules() const { return has_rules_; }
  /// Likewise for `Primitive::is_risky`.
  bool is_risky() const;

  /// What users called some nodes, once `simplify` has dropped the copies that held the names.
  struct Label {
    NodeId node;
    std::string text;
  };
  std::vector<Label> labels;
  /// Takes those of a graph whose nodes have these ids here, or `kNoNode`.
  void inherit_labels(const Graph& source, std::span<const NodeId> renamed);

  /// With the nodes of its bodies.
  std::size_t total_size() const;
  /// How often `add` has returned an earlier node that computes something, in its bodies too.
  std::size_t shared_count() const;

  /// By structure, bodies included.
  std::uint64_t hash() const;
  bool operator==(const Graph& other) const;

 private:
  struct Node {
    Op op;
    Fn fn;
    DType dtype;
    std::uint8_t rank;
    Stage stage;
    bool is_auxiliary;
    std::uint32_t attribute_count;
    std::uint32_t input_count;
    /// Where its shape, and then its attributes, lie in `words_`.
    std::uint32_t first_word;
    std::uint32_t first_input;
    std::uint32_t body;
    std::uint32_t hash;
    /// The first few nodes whose newest input it is.
    std::array<NodeId, 3> users = {kNoNode, kNoNode, kNoNode};

    bool operator==(const Node&) const = default;
  };

  void grow_table();

  std::vector<Node> nodes_;
  SmallVector<std::int64_t, 1> words_;
  SmallVector<NodeId, 1> edges_;
  std::vector<std::shared_ptr<const Graph>> bodies_;
  std::vector<NodeId> parameters_;
  /// The nodes that are not among any `users`, by open addressing over their hashes.
  std::vector<NodeId> table_;
  std::size_t table_count_ = 0;
  std::uint64_t hash_ = 0;
  std::vector<NodeId> effects_;
  std::size_t shared_count_ = 0;
  bool shares_arithmetic_;
  bool has_rules_ = false;
};

/// A graph, with what a back end must know of the memory that it will be run on.
struct Computation {
  Graph graph;
  /// For each parameter. Outputs are row-major.
  std::vector<Strides> strides = {};
  /// The first outputs are state. For each, this is the parameter whose memory it replaces.
  std::vector<std::size_t> state = {};
};

}  // namespace jiffy::graph
