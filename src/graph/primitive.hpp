#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "graph/fn.hpp"
#include "graph/view.hpp"

namespace jiffy::graph {

class Graph;

/// What a node does. Each comment gives the inputs, and then the attributes.
enum class Op : std::uint8_t {
  /// (); its position among the graph's parameters.
  parameter,
  /// (); the Bits of the value at every position.
  constant,
  /// (); none. The integers from 0, along one axis.
  iota,
  /// (operands of the result's shape); none. Applies a `Fn` to each element.
  map,
  /// (source); a `View`.
  view,
  /// (source); none.
  reshape,
  /// (base, value); a `View` of the base, which repeats nothing. Replaces that part by the value.
  update,
  /// (source, int64 indices); the lowest index allowed. The source's slices along axis 0. Negative
  /// indices count from the end. It fails on a bad index.
  gather,
  /// (base, int64 indices, slices); as for a gather. Combines each slice into the base along axis
  /// 0, in order, by a `Fn`: `add`, or `copy` to overwrite. It fails on a bad index.
  scatter,
  /// (operand); the AxisSet to drop. Combines by a `Fn`: `add`, `maximum` or `minimum`.
  reduce,
  /// (a, b); a label for each axis of a, then of b. Labels below the result's rank name its axes;
  /// products are summed over the others. Each label is on at least two of the three.
  contract,
  /// (carries, xs, invariants); a `Scan`. Runs the body, whose parameters are in that order and
  /// whose outputs are the next carries and then the ys. Its values are read by `result` nodes.
  scan,
  /// (scan); which output: a last carry, or a stack of ys.
  result,
};

const char* name_of(Op op);

/// An operation, apart from its inputs and the type of its result.
struct Primitive {
  Op op = Op::constant;
  Fn fn = Fn::copy;
  Attributes attributes = {};
  std::shared_ptr<const Graph> body = {};
};

/// The attributes of a scan.
struct Scan {
  std::int64_t length = 0;
  bool reverse = false;
  std::size_t carries = 0;
  std::size_t xs = 0;

  Attributes encode() const {
    return {length, reverse ? 1 : 0, static_cast<std::int64_t>(carries),
            static_cast<std::int64_t>(xs)};
  }
  static Scan decode(Dims attributes) {
    return {attributes[0], attributes[1] != 0, static_cast<std::size_t>(attributes[2]),
            static_cast<std::size_t>(attributes[3])};
  }

  /// The shape of a result, given that of the body's output.
  Shape result_shape(std::size_t output, Dims step_shape) const {
    Shape shape;
    if (output >= carries) shape.push_back(length);
    shape.append(step_shape);
    return shape;
  }
};

/// The loops of a contraction: the result's axes, and then those summed over.
struct Contraction {
  Contraction(Dims labels, Dims a_shape, Dims b_shape);

  Shape extents;
  /// From the loops to each operand.
  View a;
  View b;
};

}  // namespace jiffy::graph
