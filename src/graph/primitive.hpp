#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "graph/fn.hpp"
#include "graph/view.hpp"
#include "jiffy/base/error.hpp"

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
  /// (int64 indices); a `Check`. It fails on a bad one, and is otherwise the bool scalar true. What
  /// must wait for it selects by that.
  check,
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
  /// (arguments, tables); a `Composite`. Its `result` nodes are the outputs of the body, which is
  /// its expansion. It has rules of its own for derivatives: see `tensor/composite.hpp`.
  composite,
  /// (values); an `Observation`. Shows the values to the host. It has no value of its own, and is
  /// never dropped or moved past another.
  observe,
  /// (a node with a body); which result. A scan's are its last carries, and then its stacks of ys.
  result,
};

const char* name_of(Op op);

/// Whether it owns a graph, and has `result` nodes in place of a value.
constexpr bool has_body(Op op) { return op == Op::scan || op == Op::custom || op == Op::composite; }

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
  /// Whether it could fail, or go on for ever.
  bool is_risky() const;
  /// Of one that has a body.
  std::size_t result_count() const;
};

/// Text as attributes.
Attributes encode_text(std::string_view text);
std::string decode_text(Dims attributes);

/// An array that a program shows to the host.
struct HostArray {
  std::byte* first;
  Shape shape;
  Strides strides;
  DType dtype;
};

/// The attributes of an observe node.
struct Observation {
  using Observer = void (*)(const std::string& text, std::span<const HostArray> arrays);

  Observer observer = nullptr;
  std::string text = {};

  Attributes encode() const;
  static Observation decode(Dims attributes);
};

/// Computes a composite's results on the host. All the arrays are row-major. It may throw, and may
/// run on several threads at once.
using Routine = void (*)(std::span<const HostArray> arguments, std::span<const HostArray> results);

/// The attributes of a composite.
struct Composite {
  /// A `detail::Composite`.
  const void* definition = nullptr;
  const char* name = nullptr;
  Routine routine = nullptr;
  /// Whether the body gives only the results' shapes and dtypes.
  bool needs_routine = false;
  std::size_t arguments = 0;
  Attributes settings = {};

  Attributes encode() const;
  static Composite decode(Dims attributes);
};

/// The attributes of a gather or a scatter.
struct Lookup {
  /// The array's axis that is indexed. In the slices, the indices' axes take its place.
  std::size_t axis = 0;
  /// If not 0, an index names this many neighbours, which get an axis after the indices' own.
  std::int64_t width = 0;
  /// Whether a negative index counts from the end.
  bool wraps = true;
  /// Whether the optimiser has proved that each index is in range, and not negative.
  bool is_proved = false;

  Attributes encode() const;
  static Lookup decode(Dims attributes);

  Shape slices_shape(Dims array, Dims indices) const;
};

/// What an index must be, and what to report if it is not. These are a check's attributes.
struct Check {
  std::int64_t extent = 1;
  /// As in a `Lookup`.
  std::int64_t width = 0;
  bool wraps = false;
  Error::Kind kind = Error::Kind::index;
  /// The index takes the place of a `{}` in it. If it is empty, the error gives the range.
  std::string message = {};

  Attributes encode() const;
  static Check decode(Dims attributes);

  /// Counted from the front, a good index is below this.
  std::int64_t limit() const {
    return std::max<std::int64_t>(extent - std::max<std::int64_t>(width - 1, 0), 0);
  }
  auto operator<=>(const Check&) const = default;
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
