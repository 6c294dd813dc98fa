#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "graph/ordering.hpp"
#include "graph/primitive.hpp"
#include "kernel/kernel.hpp"
#include "kernel/procedure.hpp"
#include "schedule/target.hpp"

namespace jiffy::schedule {

inline constexpr std::int64_t kCacheLine = 64;
/// Roughly how many instructions a kernel takes to gather a vector.
inline constexpr int kGatherCost = 12;

/// A place in memory: so many bytes past the pointer in one of the program's slots.
struct Address {
  std::size_t slot = 0;
  std::int64_t offset = 0;

  Address operator+(std::int64_t bytes) const { return {slot, offset + bytes}; }
  bool operator==(const Address&) const = default;
};

/// Runs a kernel on the addresses that start at `first_argument`, one for each of its accesses.
struct Launch {
  std::size_t kernel;
  std::size_t first_argument;
  /// What it stores just as it loaded it.
  std::int64_t copied_bytes;
  /// Whether a procedure has its instructions in place of a call.
  bool is_inlined = false;
};

/// Points a slot at `base[index]`, where the index is an int64 in memory. It fails if the index is
/// out of range. This is how slices at run-time positions cost no copy.
struct Locate {
  std::size_t slot;
  Address base;
  Address index;
  graph::Check check;
  /// In bytes.
  std::int64_t stride;
  /// Whether the index is the innermost loop's counter, which is always in range.
  bool is_by_turn = false;
};

/// Repeats the next `length` steps, with the int64 at `counter` going up from 0, or down to it.
struct Loop {
  std::int64_t count = 0;
  bool reverse = false;
  Address counter = {};
  std::size_t length = 0;
  /// A bool that ends the loop, if it is false before a turn.
  std::optional<Address> guard = {};
  /// The turns may run at once, each with its own copy of the slots and its own private memory,
  /// which holds the counter. They may as well run in order, and share both.
  bool parallel = false;
  /// An `InterruptCheck` may stop it between turns, so no state is written before it ends.
  bool interruptible = false;
  /// On a GPU: it is parallel, and a thread takes each turn, by a procedure. Its steps are as for a
  /// CPU.
  bool is_by_threads = false;
};

/// Writes an argsort's result, which has `kept` elements for each row of keys. Both arrays are
/// row-major.
struct Sort {
  Address keys;
  Address order;
  /// Two int64 for each key of a row; or on a GPU, three for each key of all the rows.
  Address scratch;
  std::int64_t rows;
  std::int64_t length;
  std::int64_t kept = length;
  DType dtype = int64;
  graph::Ordering ordering = {};

  DType result_dtype() const { return ordering.gives_values ? dtype : int64; }
};

/// A gather or a scatter, for which a `Loop` of launches would be mostly overhead: of single
/// elements or, on a GPU, of any slices that do not overlap.
struct Shuffle {
  /// Elements a stride apart, in bytes.
  struct Line {
    Address first;
    std::int64_t stride;
    /// Within a slice, in elements.
    Strides slice_strides = {};
  };

  Line array;
  Line list;
  Line indices;
  std::int64_t count;
  graph::Check check;
  DType dtype;
  /// How a scatter combines the list into the array. A gather has none.
  std::optional<graph::Fn> combine;
  Shape slice = {};
  /// On a GPU: room for an int64 for each index, and for a scatter, two more to sort them in.
  std::optional<Address> scratch = {};

  std::int64_t elements() const { return count * element_count(slice); }
};

/// Shows some arrays to the host: for `debug_print` or a label that is kept, or else for a
/// composite's routine.
struct Observe {
  graph::Observation observation;
  std::vector<Address> addresses = {};
  /// Each without its address.
  std::vector<graph::HostArray> arrays = {};
  graph::Routine routine = nullptr;
  /// How many of the last arrays the routine writes.
  std::size_t results = 0;
};

using Step = std::variant<Launch, Locate, Loop, Sort, Shuffle, Observe>;

/// Of a `Locate` or a `Shuffle`.
inline const graph::Check& check_of(const Step& step) {
  const auto* locate = std::get_if<Locate>(&step);
  return locate != nullptr ? locate->check : std::get<Shuffle>(step).check;
}

/// Where a run of steps came from, for people to read.
struct Origin {
  std::size_t first_step = 0;
  bool forward = false;
  bool backward = false;
  /// Of the values that the steps store.
  std::vector<Shape> shapes = {};
  /// Of the values that they compute.
  std::vector<std::string> stored_labels = {};
  std::vector<std::string> inlined_labels = {};
};

/// One of a step's addresses, and the buffer that it lies in.
struct Use {
  Address address;
  /// An argument's slot, or for a temporary, a number from `Program::first_temporary` on.
  std::size_t buffer;
};

/// A flat list of steps over one arena.
struct Program {
  /// The first slots. Next come the computation's arguments, and then the slots of `Locate` steps.
  static constexpr std::size_t kNullSlot = 0;
  static constexpr std::size_t kArenaSlot = 1;
  static constexpr std::size_t kConstantsSlot = 2;
  /// Points at `private_bytes` of memory, for the temporaries inside a parallel loop.
  static constexpr std::size_t kPrivateSlot = 3;
  static constexpr std::size_t kFirstArgumentSlot = 4;

  /// No two are alike.
  std::vector<kernel::Kernel> kernels;
  std::vector<Step> steps;
  /// Each may run in place of a step and its body. They are in the steps' order.
  std::vector<kernel::Procedure> procedures;
  std::vector<Address> arguments;
  std::vector<Bits> constants;
  std::size_t slot_count = 0;
  std::size_t first_temporary = 0;
  std::int64_t arena_bytes = 0;
  std::int64_t private_bytes = 0;
  /// If not, it runs with them flushed to zero.
  bool keeps_subnormals = false;

  /// How many elementwise values were inlined, and how many trees joined another's kernel.
  std::size_t inlined = 0;
  std::size_t fused = 0;
  /// Empty unless `Policy::explains`.
  std::vector<Origin> origins;
  /// For each step. Empty unless it is explained, or may have procedures.
  std::vector<SmallVector<Use, 4>> uses;
};

/// The step itself, or the end of a loop's body.
inline std::size_t last_step_of(const Program& program, std::size_t step) {
  const auto* loop = std::get_if<Loop>(&program.steps[step]);
  return loop == nullptr ? step : step + loop->length;
}

/// By kernel: whether it needs code of its own. To be timed, even those that are inlined do.
std::vector<bool> called_kernels(const Program& program, bool is_timed = false);

}  // namespace jiffy::schedule
