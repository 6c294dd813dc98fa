#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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
  /// (operands of the result's shape); none. Applies a `Fn` to each element. In a traced graph, a
  /// copy may have a label for its attributes.
  map,
  /// (source); a `View`.
  view,
  /// (source); none.
  reshape,
  /// (base, value); a `View` of the base, which repeats nothing. Replaces that part by the value.
  /// With `Fn::add` the part is known to hold constant zeros, which only derivatives care about.
  update,
  /// (source, int64 indices); a `Lookup`. The source's slices at the indices. It fails on a bad
  /// one.
  gather,
  /// (base, int64 indices, slices); a `Lookup`. Combines each slice into the base, in order, by a
  /// `Fn`: `add`, `maximum`, `minimum`, or `copy` to overwrite. It fails on a bad index.
  scatter,
  /// (a signed integer or a float, of 32 or 64 bits); an `Ordering`. The int64 positions that put
  /// each last axis in order, or as many of the first as the result's has room for; or else all the
  /// elements, in that order.
  argsort,
  /// (operand); the AxisSet to drop. Combines by a `Fn`: `add`, `maximum` or `minimum`.
  reduce,
  /// (a, b); a label for each axis of a, then of b. Labels below the result's rank name its axes;
  /// products are summed over the others. Each label is on at least two of the three.
  contract,
  /// (carries, xs, invariants); a `Scan`. Runs the body, whose parameters are in that order and
  /// whose outputs are the next carries and then the ys. Its values are read by `result` nodes.
  scan,
  /// (values, arguments, sealed, residuals); a `Custom`. Its `result` nodes are the values, but a
  /// derivative goes from them to the arguments, by the body. That takes the results, their
  /// cotangents and the residuals, and gives the arguments' cotangents. None may reach a sealed
  /// input.
  custom,
  /// (values); an `Observation`. Shows the values to the host. It has no value of its own, and is
  /// never dropped or moved past another.
  observe,
  /// (scan or custom); which result. A scan's are its last carries, and then its stacks of ys.
  result,
};

const char* name_of(Op op);

/// Whether it owns a graph, and has `result` nodes in place of a value.
constexpr bool has_body(Op op) { return op == Op::scan || op == Op::custom; }

/// Which part of a derivative recorded a node. It is only ever reported.
enum class Stage : std::uint8_t { none, forward, backward };

/// An operation, apart from its inputs and the type of its result.
struct Primitive {
  Op op = Op::constant;
  Fn fn = Fn::copy;
  Stage stage = Stage::none;
  /// It works on float64, but only for plain numbers, or on the way to a narrower result.
  bool is_auxiliary = false;
  Attributes attributes = {};
  std::shared_ptr<const Graph> body = {};

  /// Whether it must run even if nothing uses it.
  bool has_effects() const { return op == Op::observe || (op == Op::scan && body_has_effects()); }
  bool body_has_effects() const;
  /// Whether it is a custom node, or a loop that holds one. A user's rule need not be linear, so
  /// two equal calls of it are not one call with the sum of their cotangents.
  bool has_rules() const { return op == Op::custom || (op == Op::scan && body_has_rules()); }
  bool body_has_rules() const;
  /// Of one that has a body.
  std::size_t result_count() const;
};

/// Text as attributes.
Attributes encode_text(std::string_view text);
std::string decode_text(Dims attributes);

/// The attributes of an observe node.
struct Observation {
  struct Array {
    const std::byte* first;
    Shape shape;
    Strides strides;
    DType dtype;
  };
  using Observer = void (*)(const std::string& text, std::span<const Array> arrays);

  Observer observer = nullptr;
  std::string text = {};

  Attributes encode() const;
  static Observation decode(Dims attributes);
};

/// An integer operation whose result must be exact in this dtype.
struct Exactness {
  Fn fn;
  DType dtype;
};

/// The attributes of a gather or a scatter.
struct Lookup {
  /// The array's axis that is indexed. In the slices, the indices' axes take its place.
  std::size_t axis = 0;
  /// If not 0, an index names this many neighbours, which get an axis after the indices' own.
  std::int64_t width = 0;
  /// Whether a negative index counts from the end.
  bool wraps = true;
  /// Set where the lookup is only a way to fail: a bad index says that this does not hold.
  std::optional<Exactness> checks = {};

  Attributes encode() const;
  static Lookup decode(Dims attributes);

  Shape slices_shape(Dims array, Dims indices) const;
};

/// The attributes of a scan.
struct Scan {
  /// The length of a loop that only its guard ends.
  static constexpr std::int64_t kUnbounded = INT64_MAX;

  std::int64_t length = 0;
  bool reverse = false;
  std::size_t carries = 0;
  std::size_t xs = 0;
  /// The first carry is a bool, and a step runs only while that holds. There are no xs or ys. With
  /// length 1 that makes a branch, and otherwise the length is unbounded.
  bool guarded = false;
  /// There are no carries, and the steps are worth sharing among threads.
  bool parallel = false;

  Attributes encode() const {
    return {length,
            reverse ? 1 : 0,
            static_cast<std::int64_t>(carries),
            static_cast<std::int64_t>(xs),
            guarded ? 1 : 0,
            parallel ? 1 : 0};
  }
  static Scan decode(Dims attributes) {
    return {attributes[0],
            attributes[1] != 0,
            static_cast<std::size_t>(attributes[2]),
            static_cast<std::size_t>(attributes[3]),
            attributes[4] != 0,
            attributes[5] != 0};
  }

  bool is_sliced(std::size_t input) const { return input >= carries && input < carries + xs; }

  /// The shape of a result, given that of the body's output.
  Shape result_shape(std::size_t output, Dims step_shape) const {
    Shape shape;
    if (output >= carries) shape.push_back(length);
    shape.append(step_shape);
    return shape;
  }
};

/// The attributes of a custom node: how many inputs of each kind come before its residuals.
struct Custom {
  std::size_t values = 0;
  std::size_t arguments = 0;
  std::size_t sealed = 0;

  Attributes encode() const {
    return {static_cast<std::int64_t>(values), static_cast<std::int64_t>(arguments),
            static_cast<std::int64_t>(sealed)};
  }
  static Custom decode(Dims attributes) {
    return {static_cast<std::size_t>(attributes[0]), static_cast<std::size_t>(attributes[1]),
            static_cast<std::size_t>(attributes[2])};
  }

  std::size_t first_sealed() const { return values + arguments; }
  std::size_t first_residual() const { return first_sealed() + sealed; }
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
