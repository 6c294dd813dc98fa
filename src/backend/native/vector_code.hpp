#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/bits.hpp"
#include "base/dims.hpp"
#include "graph/scalar.hpp"

// A kernel as straight vector instructions inside counted loops, for any CPU. Each value is
// assigned once, but for accumulators. Memory is reached through *cursors*, one for each of the
// kernel's accesses, which a loop advances on each turn and puts back at its end.

namespace jiffy::native {

inline constexpr std::size_t kMaxVectorBytes = 64;

/// The types that lanes compute in. A bool is a mask of all ones or all zeros in an integer lane.
/// A half type is its bits, as a uint16. In a kernel with 64-bit values, 32-bit ones use only the
/// first half of a vector.
enum class Lane : std::uint8_t { f32, f64, i32, i64 };

constexpr bool is_float(Lane lane) { return lane == Lane::f32 || lane == Lane::f64; }
constexpr bool is_wide(Lane lane) { return lane == Lane::f64 || lane == Lane::i64; }
constexpr std::int64_t bytes_of(Lane lane) { return is_wide(lane) ? 8 : 4; }
constexpr Lane mask_lane(Lane lane) { return is_wide(lane) ? Lane::i64 : Lane::i32; }
constexpr Lane lane_of(DType dtype) {
  if (dtype == float32) return Lane::f32;
  if (dtype == float64) return Lane::f64;
  return size_of(dtype) == 8 ? Lane::i64 : Lane::i32;
}

using Value = std::uint32_t;
inline constexpr Value kNoValue = ~Value{0};

/// Operands are a, b and c. Unless it says otherwise, an operation takes lanes of any type.
enum class VectorOp : std::uint8_t {
  /// `count` elements of `memory`, `stride` bytes apart; or with stride 0, one in every lane.
  load,
  /// The first `count` lanes of a, likewise.
  store,
  /// Starts to bring the cursor's address plus the offset into the cache. It need not be mapped.
  prefetch,
  /// The cursor's address plus the offset, as an integer in every lane.
  address,
  copy,
  add,
  subtract,
  /// In i64 lanes, of the operands' low 32 bits, unsigned.
  multiply,
  /// Floats only.
  divide,
  sqrt,
  floor,
  round,
  truncate,
  fma,
  /// `a > b ? a : b`, and `a < b ? a : b`. Not i64.
  greater_of,
  lesser_of,
  bit_and,
  bit_or,
  bit_xor,
  /// `~a & b`.
  and_not,
  /// Integers. A count beyond the lane's width shifts every bit out.
  shift_left,
  shift_right,
  /// i32 only.
  shift_right_signed,
  /// These give masks. Integers have only `equal` and `less`, which is signed.
  equal,
  not_equal,
  less,
  less_equal,
  /// `a ? b : c`, where a is a mask as wide as the others.
  select,
  /// From the operand's type: i32 to any, any to i32, or one float to the other. A float that is
  /// not within i32 once truncated gives any value.
  convert,
  /// Exchanges each `stride` bytes with their neighbours.
  swap,
  /// In each `count` lanes: a's of that parity, and then b's. They fill 16 bytes, unless the kernel
  /// has fewer lanes than that.
  even_lanes,
  odd_lanes,
  /// The function `Code::helpers[offset]`, on the first `count` lanes. The last fills the rest.
  call,
  /// a; but where the mask c holds in the first `count` lanes, `Code::helpers[offset]` of b. Unlike
  /// a `call`, it disturbs no register.
  patch,
  /// Of `Code::loops[offset]`.
  loop_begin,
  loop_end,
};

struct VectorInstruction {
  VectorOp op = VectorOp::copy;
  /// Of the operands, or of the result where there are none.
  Lane lane = Lane::f32;
  DType memory = float32;
  std::uint8_t cursor = 0;
  std::uint8_t count = 0;
  Value result = kNoValue;
  std::array<Value, 3> operands = {kNoValue, kNoValue, kNoValue};
  std::int64_t offset = 0;
  std::int64_t stride = 0;
};

struct VectorLoop {
  struct Advance {
    std::size_t cursor;
    std::int64_t bytes;
  };

  std::int64_t trips = 0;
  SmallVector<Advance, 8> advances = {};
  /// Where its `loop_begin` and `loop_end` are.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// It holds no loop and no call, so values can stay in registers from turn to turn.
  bool is_innermost = true;
};

/// A narrower vector is followed by zeros.
using Constant = std::array<std::byte, kMaxVectorBytes>;

struct Code {
  struct ValueInfo {
    Lane lane;
    /// Its place in `constants`, or -1. No instruction defines a constant.
    std::int32_t constant = -1;
  };

  std::vector<VectorInstruction> instructions;
  std::vector<ValueInfo> values;
  std::vector<Constant> constants;
  std::vector<VectorLoop> loops;
  std::vector<graph::ScalarFunction> helpers;
  std::size_t cursor_count = 0;
  /// Those that are used both to load and to store, one bit each.
  std::uint64_t rewritten_cursors = 0;
  std::size_t vector_bytes = 32;

  /// At most so many cursors, the one that most deserves a register first.
  SmallVector<std::size_t, 16> busiest_cursors(std::size_t limit) const;
  std::size_t loop_depth() const;

  /// Whether it is a load or a store that may take several instructions, and a scratch register.
  bool moves_in_pieces(const VectorInstruction& instruction) const {
    if (instruction.op > VectorOp::store || instruction.stride == 0) return false;
    const std::int64_t size = jiffy::bytes_of(instruction.memory);
    return instruction.stride != size || std::cmp_not_equal(instruction.count * size, vector_bytes);
  }

  bool is_zero(Value value) const {
    const std::int32_t at = values[value].constant;
    return at >= 0 && constants[static_cast<std::size_t>(at)] == Constant{};
  }
};

}  // namespace jiffy::native
