#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "backend/source/scalars.hpp"
#include "backend/source/writer.hpp"
#include "kernel/passes.hpp"

namespace jiffy::source {

/// A `for` statement's head, from one expression up to another.
std::string for_loop(const std::string& counter, const std::string& from, const std::string& to,
                     std::int64_t step = 1);

/// The place in a kernel's loops that is being printed, and the values that have names there.
///
/// Along each axis, a tile is a piece that starts somewhere and holds a few positions. Whatever
/// must outlive a loop over the tile is kept in a small array with a dimension for each tiled axis.
class Nest {
 public:
  using Values = std::span<const kernel::ValueId>;
  using Body = std::function<void()>;

  struct Piece {
    /// An expression, or empty for 0.
    std::string start = {};
    std::int64_t count = 1;
  };

  Nest(const kernel::Kernel& kernel, Routines& routines, Writer& out);

  const std::vector<AxisSet>& variation() const { return varies_; }
  Piece& piece(std::size_t axis) { return pieces_[axis]; }
  /// The most positions that a tile holds along an axis.
  std::int64_t span(std::size_t axis) const { return spans_[axis]; }

  /// Prints a block, and then forgets the names made in it.
  void scope(const std::string& head, const Body& body);

  /// Prints those of the values behind `roots` that vary only along these axes.
  void compute(Values roots, AxisSet axes);
  /// The values behind `roots` that have no name yet, and those that they take as inputs.
  std::vector<bool> needed_by(Values roots) const;
  /// A value that has been computed, at the current position.
  Operand operand(kernel::ValueId id) const;
  /// The element that an access has reached.
  std::string element(std::size_t access) const;

  std::vector<kernel::ValueId> inputs_of(Values users) const;
  std::vector<kernel::ValueId> inputs_of(const kernel::Pass& pass) const;
  /// Prints store instructions, whose inputs have been computed.
  void store(Values stores);
  /// What a reduction's total starts as.
  std::string identity(kernel::ValueId id) const;
  /// Adds to a reduction's total: its term at the current position, or another total.
  void accumulate(kernel::ValueId id, const Operand& total);
  void combine(kernel::ValueId id, const Operand& term, const Operand& total);

  /// Prints loops over the tile along `axes`, the lanes innermost. Each value behind `roots` is
  /// computed in the outermost loop that it can be. If `unrolled`, only loops over a single vector
  /// are left for the compiler, so it can hold an array's elements in registers.
  void over_tile(AxisSet axes, Values roots, bool unrolled, const Body& body);

  /// Declares an array for the tile along these axes.
  void declare(const std::string& name, DType dtype, AxisSet axes);
  /// Its subscripts at the current position, but for one axis that may be given another.
  std::string subscripts(AxisSet axes, std::size_t axis = kernel::kNoAxis,
                         const std::string& position = {}) const;
  /// From now on, a value is an element of the array `name`, which runs along these axes.
  void keep(kernel::ValueId id, const std::string& name, AxisSet axes);

 private:
  struct Name {
    std::string text;
    AxisSet array_axes = 0;
  };

  void tile_loops(std::size_t level, AxisSet open, Values roots, bool unrolled, const Body& body);
  void lane_loop(std::size_t axis, const std::string& first, std::int64_t count, Values roots,
                 const Body& body);
  std::string expression(const kernel::Instruction& instruction);
  std::string offset(std::size_t access) const;

  const kernel::Kernel& kernel_;
  Routines& routines_;
  Writer& out_;
  std::vector<AxisSet> varies_;
  std::vector<std::int64_t> spans_;
  std::vector<Piece> pieces_;
  /// The axes whose span is more than 1, with the lanes' last.
  std::vector<std::size_t> tiled_;
  /// Along each axis, the position within the piece, or empty for 0.
  std::vector<std::string> positions_;
  std::vector<Name> names_;
  /// Set in a loop that is known to meet none of the arguments that a `patch` is for.
  bool skips_patches_ = false;
};

}  // namespace jiffy::source
