#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/graph.hpp"

namespace jiffy::graph {

/// A computation, written down as one list of numbers. That takes a fraction of the time of
/// building a graph, and is all that finding a cached program needs.
///
/// Its nodes are numbered in the order that they are added, and none is shared.
class Transcript {
 public:
  /// Makes it empty, and keeps its memory.
  void clear() {
    size_ = 0;
    words_.clear();
    bodies_.clear();
    outputs_.clear();
    state_.clear();
  }

  void add_parameter(Dims shape, Dims strides, DType dtype) {
    write({Op::parameter, Fn::copy, Stage::none, dtype}, false, shape, strides, 0);
  }
  /// `id_of` gives each input's number.
  template <class Inputs, class IdOf>
  void add(const Primitive& primitive, const Inputs& inputs, IdOf id_of, Dims shape, DType dtype) {
    std::int64_t* next = write({primitive.op, primitive.fn, primitive.stage, dtype},
                               primitive.is_auxiliary, shape, primitive.attributes, inputs.size());
    for (const auto& input : inputs) *next++ = id_of(input);
    if (has_body(primitive.op)) bodies_.push_back(primitive.body);
  }
  /// Of a node with a body, each result becomes an output.
  void add_output(NodeId id) { outputs_.push_back(id); }
  /// An output that replaces a parameter's memory. These come before the others.
  void add_state(NodeId id, NodeId parameter) {
    add_output(id);
    state_.push_back(parameter);
  }

  NodeId size() const { return size_; }
  Computation computation(bool shares_arithmetic) const;

  std::uint64_t hash() const;
  bool operator==(const Transcript& other) const;

 private:
  /// Above any rank.
  static constexpr std::uint32_t kAuxiliary = 1U << 16;

  struct Kind {
    Op op;
    Fn fn;
    Stage stage;
    DType dtype;
  };

  /// A node's words are its kind with its rank and flag, the counts of its attributes and inputs,
  /// and then its shape and those. A parameter's attributes are its strides. Returns where the
  /// inputs go.
  [[gnu::always_inline]] std::int64_t* write(Kind kind, bool is_auxiliary, Dims shape,
                                             Dims attributes, std::size_t inputs) {
    ++size_;
    std::int64_t* next = words_.extend(2 + shape.size() + attributes.size() + inputs);
    const std::size_t rank = shape.size() | (is_auxiliary ? kAuxiliary : 0);
    *next++ = static_cast<std::int64_t>(std::bit_cast<std::uint32_t>(kind) | rank << 32);
    *next++ = static_cast<std::int64_t>(attributes.size() | inputs << 32);
    for (const std::int64_t extent : shape) *next++ = extent;
    for (const std::int64_t attribute : attributes) *next++ = attribute;
    return next;
  }

  NodeId size_ = 0;
  SmallVector<std::int64_t, 1> words_;
  std::vector<std::shared_ptr<const Graph>> bodies_;
  SmallVector<NodeId, 16> outputs_;
  NodeIds state_;
};

}  // namespace jiffy::graph
