#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernel/procedure.hpp"

namespace jiffy::schedule {

/// Collects a procedure's instructions. One without effects is shared with an equal one that is in
/// scope, moves ahead of the loops that do not change its inputs, and is dropped if nothing needs
/// it.
///
/// A *depth* counts the regions around a place, so the procedure starts at depth 0.
class ProcedureBuilder {
 public:
  using Op = kernel::Procedure::Op;
  using Instruction = kernel::Procedure::Instruction;
  using ValueId = kernel::ValueId;
  static constexpr ValueId kNone = kernel::Procedure::kNone;

  /// One element of a value. That of a scalar is lane 0.
  struct Element {
    ValueId value = kNone;
    int lane = 0;

    bool operator==(const Element&) const = default;
  };
  using Elements = SmallVector<Element, 16>;

  explicit ProcedureBuilder(std::int64_t vector_bytes) : vector_bytes_(vector_bytes) {}

  /// Valid until the next instruction is added.
  const Instruction& operator[](ValueId id) const { return instructions_[id]; }
  std::size_t depth() const { return depth_; }
  std::size_t depth_of(ValueId id) const { return regions_[placings_[id].region].depth; }
  /// How many elements of this size a vector holds.
  int lanes(std::int64_t bytes) const;
  Elements elements_of(ValueId value, int count) const;

  /// Adds an instruction without effects. It stays at `least_depth` or deeper.
  ValueId pure(const Instruction& instruction, std::size_t least_depth = 0);
  ValueId effect(Instruction instruction);
  /// A value that is unlike any other, at this depth. No instruction may use it.
  ValueId placeholder(std::size_t depth, Bits literal);

  ValueId constant(DType dtype, Bits value) { return pure({.dtype = dtype, .literal = value}); }
  /// A `map` or a `patch`.
  ValueId apply(Instruction instruction);
  ValueId map(graph::Fn fn, DType dtype, int count, ValueId a, ValueId b, ValueId c = kNone);
  /// A vector of these elements; or a scalar, if they are all one.
  ValueId pack(const Elements& elements);
  /// One load in place of these, if they are scalar loads of evenly spaced elements.
  ValueId merged_load(const Elements& elements);
  /// Combines the first `count` lanes into a scalar. That is half a vector's or all of them.
  ValueId across_lanes(graph::Fn fn, ValueId value, int count);

  void begin(std::int64_t turns, ValueId guard);
  void end(ValueId guard);
  /// These two belong to the open region at a depth.
  ValueId variable(std::size_t depth, ValueId first, int count);
  ValueId walk(std::size_t depth, ValueId pointer, std::int64_t offset, std::int64_t stride);
  void assign(ValueId variable, ValueId next);

  /// Gives what `build()` does, whose instructions go just ahead of the open region at a depth.
  template <class Build>
  auto ahead_of(std::size_t depth, Build build) {
    const std::size_t resumed = std::exchange(depth_, depth - 1);
    auto result = build();
    depth_ = resumed;
    return result;
  }

  std::vector<Instruction> finish() &&;

 private:
  struct Region {
    std::size_t depth = 0;
    bool repeats = false;
    bool is_open = true;
    /// Its `begin`.
    ValueId start = 0;
    std::vector<ValueId> variables = {};
    std::vector<std::pair<ValueId, ValueId>> assignments = {};
  };

  /// Instructions end up in the order of their ranks, and then of their ids.
  struct Placing {
    std::uint32_t region;
    std::uint32_t rank;
  };

  ValueId append(const Instruction& instruction, Placing placing);
  /// The end of what has been written so far at a depth.
  Placing end_of(std::size_t depth) const;
  /// The table's entry for an instruction: an equal one, or kNone.
  ValueId& entry_for(const Instruction& instruction);
  bool is_in_scope(ValueId id) const;
  /// The value, with a scalar spread over `count` lanes if it does not yet fill that many.
  ValueId filling(ValueId value, int count);
  ValueId permuted(ValueId value, Bits pattern, int count);
  std::vector<bool> find_needed() const;

  std::int64_t vector_bytes_;
  std::vector<Instruction> instructions_;
  std::vector<Placing> placings_;
  std::vector<Region> regions_ = std::vector<Region>(1);
  /// The regions that are open, by depth.
  std::vector<std::uint32_t> open_ = {0};
  std::size_t depth_ = 0;
  /// By open addressing.
  std::vector<ValueId> table_ = std::vector<ValueId>(256, kNone);
};

}  // namespace jiffy::schedule
