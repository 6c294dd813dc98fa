#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "backend/native/words.hpp"
#include "base/bits.hpp"
#include "base/dims.hpp"
#include "graph/scalar.hpp"

// A kernel or a procedure as straight vector instructions inside counted loops, for any CPU. A loop
// may have a guard, and with one trip that makes it a branch. Each value is assigned once, but for
// accumulators and a procedure's variables. Memory is reached through *cursors*, which a loop
// advances on each turn and puts back at its end. A kernel has one for each of its accesses.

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
  /// As many, at the first int64 lanes of a, which count elements. The stride is 0 if there is one.
  /// Without a, the indices lie at `base` plus the offset, a stride apart.
  gather,
  /// The first `count` lanes of a, as `load` has them.
  store,
  /// Starts to bring the cursor's address plus the offset into the cache. It need not be mapped.
  prefetch,
  /// The cursor's address plus the offset, as an integer in every lane.
  address,
  /// Counts down, and at 0 calls the host. This and the next return if the host says so.
  poll,
  /// Has the host carry out the step `offset`.
  delegate,
  /// Sets the cursor by `Code::words[offset]`.
  on_words,
  /// Sets the cursor to a's first bytes, or for a mask, to something whose last bit tells.
  to_word,
  /// The cursor, in every lane.
  from_word,
  /// Sets the cursor to the pointer that lies at `base` plus the offset; or to that sum itself.
  fetch,
  point,
  /// Stores the cursor plus the offset, at `base` plus the stride.
  publish,
  /// Checks an index by `Code::checks[offset]`, and sets the cursor to `base` plus that many
  /// strides, unless they are 0.
  locate,
  /// The cursor's integer of `memory`, from or to `base` plus the offset.
  load_word,
  store_word,
  /// Of `Code::calls[offset]`.
  launch,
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
  /// `a * b + c`, `-(a * b) + c` and `a * b - c`, rounded once.
  fma,
  fnma,
  fms,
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
  /// Only an encoder that has it makes one, from shifts.
  rotate_left,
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
  /// The 32-bit words of a that the constant b lists.
  permute,
  /// In each `count` lanes: a's of that parity, and then b's. They fill 16 bytes, unless the kernel
  /// has fewer lanes than that.
  even_lanes,
  odd_lanes,
  /// The function `Code::helpers[offset]`, on the first `count` lanes. The last fills the rest.
  call,
  /// a; but where the mask c holds in the first `count` lanes, `Code::helpers[offset]` of b. Unlike
  /// a `call`, it disturbs no register.
  patch,
  /// Of `Code::loops[offset]`. If a is given, the loop ends here unless its first lane holds.
  loop_begin,
  loop_end,
};

struct VectorInstruction {
  VectorOp op = VectorOp::copy;
  /// Of the operands, or of the result where there are none.
  Lane lane = Lane::f32;
  DType memory = float32;
  std::uint8_t count = 0;
  /// For a load or a store of over 16 bytes: each 16 are contiguous, and the stride is between
  /// those.
  bool is_in_parts = false;
  Cursor cursor = 0;
  Cursor base = 0;
  Value result = kNoValue;
  std::array<Value, 3> operands = {kNoValue, kNoValue, kNoValue};
  std::int64_t offset = 0;
  std::int64_t stride = 0;
};

struct VectorLoop {
  struct Advance {
    Cursor cursor;
    std::int64_t bytes;
  };

  std::int64_t trips = 0;
  SmallVector<Advance, 8> advances = {};
  /// Where its `loop_begin` and `loop_end` are.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// It holds no loop that repeats and no call.
  bool is_innermost = true;
  /// It is such a loop, or holds nothing but one, so values can stay in registers from turn to
  /// turn.
  bool keeps_registers = true;
  /// It is skipped if its guard holds, and not if it fails.
  bool is_negated = false;
  /// These take the place of a guard in a vector, at its start and at its end.
  std::optional<Condition> starts_if = {};
  std::optional<Condition> goes_on_if = {};

  bool repeats() const { return trips > 1; }
};

/// An index passes if it is from 0 to below the limit, once `wrap` is added to a negative one.
struct IndexCheck {
  Word index;
  std::int64_t limit;
  std::int64_t wrap;
  /// The step to blame.
  std::int64_t step;

  bool can_fail() const { return limit != INT64_MAX; }
};

struct KernelCall {
  /// Where the kernel is entered, among the program's code.
  std::size_t entry;
  /// In bytes, from the program's first argument.
  std::int64_t arguments_offset;
  std::int64_t copied_bytes;
  /// Those that must outlast the call.
  SmallVector<Cursor, 8> live_cursors = {};
};

/// A narrower vector is followed by zeros.
using Constant = std::array<std::byte, kMaxVectorBytes>;

struct Code {
  /// A procedure's accesses: see `runtime::Host`.
  static constexpr Cursor kSlotsCursor = 0;
  static constexpr Cursor kHostCursor = 1;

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
  std::vector<WordInstruction> words;
  std::vector<IndexCheck> checks;
  std::vector<KernelCall> calls;
  std::size_t cursor_count = 0;
  /// How many of the first cursors come as arguments.
  std::size_t argument_count = 0;
  /// Those that may be used both to load and to store, one bit each. Any beyond the bits may.
  std::uint64_t rewritten_cursors = 0;
  std::size_t vector_bytes = 32;

  /// At most so many cursors, the one that most deserves a register first.
  SmallVector<std::size_t, 16> busiest_cursors(std::size_t limit) const;
  std::size_t loop_depth() const;
  /// Once the instructions are complete.
  void mark_innermost_loops();
  /// Likewise gives one cursor to those whose lives do not meet, and lists those that outlast
  /// calls.
  void share_cursors();

  const VectorLoop& loop_of(const VectorInstruction& instruction) const {
    return loops[static_cast<std::size_t>(instruction.offset)];
  }
  const WordInstruction& word_of(const VectorInstruction& instruction) const {
    return words[static_cast<std::size_t>(instruction.offset)];
  }
  const IndexCheck& check_of(const VectorInstruction& instruction) const {
    return checks[static_cast<std::size_t>(instruction.offset)];
  }
  const KernelCall& call_of(const VectorInstruction& instruction) const {
    return calls[static_cast<std::size_t>(instruction.offset)];
  }
  bool is_rewritten(Cursor cursor) const {
    return cursor >= 64 || has_axis(rewritten_cursors, cursor);
  }

  /// Whether it is a load or a store that may take several instructions, and a scratch register.
  bool moves_in_pieces(const VectorInstruction& instruction) const {
    if (instruction.op > VectorOp::store || instruction.stride == 0) return false;
    const std::int64_t size = jiffy::bytes_of(instruction.memory);
    return instruction.op == VectorOp::gather || instruction.stride != size ||
           std::cmp_not_equal(instruction.count * size, vector_bytes);
  }

  bool is_zero(Value value) const {
    const std::int32_t at = values[value].constant;
    return at >= 0 && constants[static_cast<std::size_t>(at)] == Constant{};
  }
};

}  // namespace jiffy::native
