#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "graph/primitive.hpp"
#include "kernel/kernel.hpp"

namespace jiffy::schedule {

inline constexpr std::int64_t kCacheLine = 64;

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
};

/// Points a slot at `base[index]`, where the index is an int64 in memory. It fails if the index is
/// out of range. This is how slices at run-time positions cost no copy.
struct Locate {
  std::size_t slot;
  Address base;
  Address index;
  std::int64_t extent;
  graph::Lookup lookup;
  /// In bytes.
  std::int64_t stride;
};

/// Repeats the next `length` steps, with the int64 at `counter` going up from 0, or down to it.
struct Loop {
  std::int64_t count;
  bool reverse;
  Address counter;
  std::size_t length;
  /// A bool that ends the loop, if it is false before a turn.
  std::optional<Address> guard;
};

/// Writes the positions that put each row of int64 keys in order. Both arrays are row-major.
struct Sort {
  /// A key and its position. The scratch memory holds a row of them.
  using Entry = std::pair<std::int64_t, std::int64_t>;

  Address keys;
  Address order;
  Address scratch;
  std::int64_t rows;
  std::int64_t length;
};

/// A gather or a scatter of single elements, for which a `Loop` of launches would be mostly
/// overhead.
struct Shuffle {
  /// Elements a stride apart, in bytes.
  struct Line {
    Address first;
    std::int64_t stride;
  };

  Line array;
  Line list;
  Line indices;
  std::int64_t count;
  std::int64_t extent;
  graph::Lookup lookup;
  DType dtype;
  /// How a scatter combines the list into the array. A gather has none.
  std::optional<graph::Fn> combine;
};

using Step = std::variant<Launch, Locate, Loop, Sort, Shuffle>;

/// A flat list of steps over one arena.
struct Program {
  /// The first slots. Next come the computation's arguments, and then the slots of `Locate` steps.
  static constexpr std::size_t kNullSlot = 0;
  static constexpr std::size_t kArenaSlot = 1;
  static constexpr std::size_t kConstantsSlot = 2;
  static constexpr std::size_t kFirstArgumentSlot = 3;

  /// No two are alike.
  std::vector<kernel::Kernel> kernels;
  std::vector<Step> steps;
  std::vector<Address> arguments;
  std::vector<Bits> constants;
  std::size_t slot_count = 0;
  std::int64_t arena_bytes = 0;
};

/// What the scheduler must know of a CPU.
struct Target {
  std::int64_t vector_bytes = 32;
  /// Where this is more, each kernel takes whichever width suits it.
  std::int64_t wide_vector_bytes = 32;
  int vector_registers = 16;
  std::int64_t level1_bytes = 32 << 10;
  std::int64_t level2_bytes = 512 << 10;
  /// For tests that put guard pages round each temporary. If this is set, the temporaries are
  /// further arguments, after the outputs, and their sizes are appended here.
  std::vector<std::int64_t>* temporary_bytes = nullptr;
};

}  // namespace jiffy::schedule
