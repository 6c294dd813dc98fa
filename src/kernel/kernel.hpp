#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/bits.hpp"
#include "base/dims.hpp"
#include "graph/fn.hpp"

// A kernel is one loop nest, with a body of scalar instructions. Its axes are parallel or reduced.
// A value that varies along a reduced axis is a *row value*; any other is a *point value*.
//
// For each position of the parallel axes, the kernel makes some *passes* over the reduced axes. A
// pass feeds its reductions and stores its row values; later passes may use the results. Point
// values are stored last, after every load for that position, so they may overwrite their inputs.
//
// That one form covers elementwise work (no reduced axis), a contraction with its epilogue (one
// pass) and a row's chain of reductions, such as softmax (several passes).

namespace jiffy::kernel {

using graph::Fn;
using ValueId = std::uint32_t;

inline constexpr std::size_t kNoAxis = 63;
/// The parts of a vector within which shuffles are cheap.
inline constexpr std::int64_t kPartBytes = 16;

struct Axis {
  std::int64_t extent = 1;
  bool reduced = false;
  /// How many positions (or vectors, along the lanes) are worked on side by side. Along a reduced
  /// axis, each has its own accumulators.
  int tile = 1;
  /// How many tiles one turn of the loop takes, one after another.
  int unroll = 1;

  bool operator==(const Axis&) const = default;
};

/// Memory that the kernel walks. The address of its first element is an argument.
struct Access {
  DType dtype = float32;
  /// For each axis, in elements.
  Strides strides = {};
  /// How far ahead of each load or store to prefetch, if at all.
  std::int64_t lead_bytes = 0;

  /// How many neighbours along an axis a CPU moves at once, if the lanes are strided and a tile has
  /// that many. It costs each a few shuffles, where it would otherwise move lane by lane.
  std::int64_t moved_together(std::size_t lane_axis, std::size_t axis) const {
    const std::int64_t stride = strides[lane_axis];
    if (strides[axis] != 1 || stride == 0 || stride == 1 || bytes_of(dtype) < 4) return 1;
    return stride == 2 ? 2 : kPartBytes / bytes_of(dtype);
  }
  bool operator==(const Access&) const = default;
};

enum class Kind : std::uint8_t {
  /// `literal` is the value.
  constant,
  /// The address in the uint8 access `literal`, as a number. That is how an iota counts.
  position,
  /// From the access `literal`.
  load,
  /// From the access `literal`, which does not move: the element that the int64 input counts to.
  gather,
  /// `fn` of the inputs.
  map,
  /// The first input; but where the third holds, the scalar definition of `fn` on the second,
  /// and on the first if it takes two. That is slow, and is for the rare arguments that a fast
  /// formula gets wrong.
  patch,
  /// The input, combined by `fn` over the reduced axes, in `pass`.
  reduce,
  /// The sum of the two inputs' products over the reduced axes, in `pass`. It may use FMA.
  dot,
  /// The input, to the access `literal`. A row value is stored in `pass`.
  store,
};

struct Instruction {
  Kind kind = Kind::constant;
  Fn fn = Fn::copy;
  DType dtype = float32;
  std::uint8_t pass = 0;
  std::array<ValueId, 3> inputs = {};
  Bits literal = 0;

  std::size_t arity() const;
  bool reduces() const { return kind == Kind::reduce || kind == Kind::dot; }
  bool touches_memory() const { return kind == Kind::load || kind == Kind::store; }
  bool has_access() const {
    return touches_memory() || kind == Kind::position || kind == Kind::gather;
  }
  bool operator==(const Instruction&) const = default;
};

/// How a kernel is spread over a GPU's groups of threads.
struct Grid {
  enum class Form : std::uint8_t {
    /// It is for a CPU.
    none,
    /// A group takes `threads[0]` points, and `threads[1]` threads share each one's reductions.
    rows,
    /// A group takes a tile of a `Product`, and stages its operands in shared memory. Down and
    /// across, it has `threads`, and they have `results` each.
    tiles,
    /// A bare product of matrices in the arena, for the vendor's library.
    library,
  };

  Form form = Form::none;
  std::array<int, 2> threads = {1, 1};
  std::array<int, 2> results = {1, 1};

  int group_threads() const { return threads[0] * threads[1]; }
  /// How many rows, or columns, a tile has.
  int span(std::size_t side) const { return threads[side] * results[side]; }
  bool operator==(const Grid&) const = default;
};

struct Kernel {
  /// Once tiled: outermost first, and the parallel ones before the reduced.
  SmallVector<Axis, 4> axes;
  std::vector<Access> accesses;
  /// Each instruction comes after its inputs. Its position is its ValueId.
  std::vector<Instruction> body;
  /// The axis that a vector's lanes run along, or a GPU's neighbouring threads.
  std::size_t lane_axis = kNoAxis;
  /// Where the lanes run along a reduced axis, and there is one pass of float sums: the parallel
  /// axis whose neighbouring sums are gathered into a vector, for the point values to work on.
  std::size_t gather_axis = kNoAxis;
  std::int64_t vector_bytes = 32;
  /// How many of a tile's vectors take each instruction in turn, so that a long chain of them keeps
  /// the core busy. A `dot` takes its operands one vector at a time.
  std::size_t interleaved = 1;
  Grid grid = {};
  /// As its program does.
  bool keeps_subnormals = false;

  ValueId add(const Instruction& instruction) {
    body.push_back(instruction);
    return static_cast<ValueId>(body.size() - 1);
  }

  AxisSet reduced_axes() const;
  AxisSet parallel_axes() const { return all_axes(axes.size()) & ~reduced_axes(); }
  /// The extents of some axes, with 1 for the others; and how many positions they have together.
  Shape extents_over(AxisSet some) const;
  std::int64_t extent_of(AxisSet some) const;
  /// The axes along which an access moves.
  AxisSet axes_of(std::size_t access) const;
  /// The accesses that it both loads and stores, one bit each.
  std::uint64_t rewritten_accesses() const;
  /// Likewise, those that it gathers from.
  std::uint64_t gathered_accesses() const;
  /// The bytes that an access covers.
  std::int64_t bytes_of_access(std::size_t access) const;
  /// The bytes that it stores just as it loaded them.
  std::int64_t copied_bytes() const;
  /// For each value, the axes along which it varies.
  std::vector<AxisSet> variation() const;
  /// The size of the widest dtype, and at least 4: narrower ones are computed in 32 bits.
  std::int64_t lane_bytes() const;
  std::int64_t lanes() const { return vector_bytes / lane_bytes(); }

  std::uint64_t hash() const;
  bool operator==(const Kernel&) const = default;
};

}  // namespace jiffy::kernel
