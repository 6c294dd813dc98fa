#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernel/kernel.hpp"

// A procedure is a whole loop of a program, with the loops and branches in it, as one function.
//
// Its values are *short vectors*, which fit a register, and pointers. A value whose count is 1 is a
// scalar, and fills the lanes, so it combines with any vector. Small arrays are only such values,
// and never reach memory. A kernel that is too large for that is launched.
//
// Control flow is structured. A *region* runs from `begin` to `end`, and what is defined in it is
// not used after it. Values leave a region, or reach its next turn, in *variables*.

namespace jiffy::kernel {

struct Procedure {
  static constexpr ValueId kNone = ~ValueId{0};
  /// The limit of an index that is known to be good.
  static constexpr std::int64_t kUnchecked = INT64_MAX;

  /// Each comment gives the inputs first. Offsets and strides are in bytes.
  enum class Op : std::uint8_t {
    /// (); `literal`, plus `stride` for each lane.
    constant,
    /// (); the turn of the parallel loop whose body it is.
    turn,
    /// (pointer); elements from `offset`, `stride` apart.
    load,
    /// (pointer, int64 indices); the elements that those count to, from `offset`.
    gather,
    /// As in a kernel.
    map,
    patch,
    /// (vector); the lanes that `literal` lists, in four bits each. They fill the whole vector.
    permute,
    /// (a, b); a in the lanes that are set in `literal`, and b in the others.
    blend,
    /// (first value); it stands just before its region.
    variable,
    /// (variable, next value); a region's assignments come last in it, and take effect together.
    assign,
    /// (); the pointer in the program's slot `literal`.
    slot,
    /// (pointer); that plus `offset`, and then `stride` more on each turn of the next region.
    walk,

    // The rest have effects, and keep their order.

    /// (pointer, int64 index); the pointer plus `stride` times the index, once `offset` is added to
    /// a negative one. Unless that is from 0 to below `literal`, the procedure fails at `step`.
    locate,
    /// (pointer, value); as `load`.
    store,
    /// (pointer); puts that plus `offset` in the slot `literal`, for a step to find.
    publish,
    /// (); calls the kernel of `step`.
    launch,
    /// (); has the runtime carry out `step`. That may fail.
    delegate,
    /// (); now and then, lets the runtime stop the procedure.
    poll,
    /// (guard, if any); runs the region up to `literal` times, but not if the guard is false.
    begin,
    /// (guard, if any); which is read before the assignments, and ends the region if it is false.
    end,
  };

  struct Instruction {
    Op op = Op::constant;
    Fn fn = Fn::copy;
    DType dtype = int64;
    /// How many lanes matter.
    std::uint8_t count = 1;
    std::array<ValueId, 3> inputs = {kNone, kNone, kNone};
    Bits literal = 0;
    std::int64_t offset = 0;
    std::int64_t stride = 0;
    /// A place among the program's steps.
    std::size_t step = 0;

    bool has_effects() const { return op >= Op::locate; }
    bool operator==(const Instruction&) const = default;
  };

  /// The step that it stands for, along with that step's body.
  std::size_t step = 0;
  std::int64_t vector_bytes = 32;
  /// Each instruction comes after its inputs. Its position is its ValueId.
  std::vector<Instruction> body = {};
};

/// The instructions that `order` lists, with their inputs renumbered. Those must come earlier.
std::vector<Procedure::Instruction> in_order(std::span<const Procedure::Instruction> instructions,
                                             std::span<const ValueId> order);

}  // namespace jiffy::kernel
