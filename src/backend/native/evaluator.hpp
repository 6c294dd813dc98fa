#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backend/native/tile.hpp"
#include "backend/native/vector_builder.hpp"

namespace jiffy::native {

/// Computes a kernel's values for the elements of a tile, on demand and once each. Elements that
/// differ only along axes that a value does not vary along share it. That sharing is all there is
/// to register tiling: a contraction's operands are each loaded once for a whole row or column.
class Evaluator {
 public:
  Evaluator(const kernel::Kernel& kernel, const Tile& tile, VectorBuilder& builder);

  const std::vector<AxisSet>& variation() const { return varies_; }

  Value get(kernel::ValueId id, Element element);
  /// Computes a value for several elements, one instruction at a time.
  void get_together(kernel::ValueId id, std::span<const Element> elements);
  /// Gives a reduction its result.
  void set(kernel::ValueId id, Element element, Value value);
  /// Carries out a store instruction, perhaps once it has been called for the element's neighbours.
  void store(kernel::ValueId id, Element element);

  /// Runs `body`, and then forgets what it computed, because the tile is about to move on.
  template <class Body>
  void scoped(Body body) {
    const std::size_t mark = journal_.size();
    body();
    for (; journal_.size() > mark; journal_.pop_back()) known_[journal_.back()] = kNoValue;
  }

  /// The cursors used since this was last set, one bit each.
  std::uint64_t used_cursors = 0;

 private:
  std::size_t place_of(kernel::ValueId id, Element element) const {
    return id * tile_.element_limit() + (element & masks_[id]);
  }
  int live_lanes(kernel::ValueId id, Element element) const;
  VectorInstruction memory_operation(kernel::ValueId id, Element element);
  /// That of a load or a store, after any prefetch that goes with it.
  VectorInstruction transfer(kernel::ValueId id, Element element);
  Value compute(kernel::ValueId id, Element element);

  /// Elements of the tile that a strided access moves together: see `transposes.cpp`.
  struct Neighbours {
    Element first;
    Element unit;
    std::size_t count;
    /// The lanes in a part.
    std::int64_t part;

    Element operator[](std::size_t at) const { return first + static_cast<Element>(at) * unit; }
  };
  using Vectors = SmallVector<Value, 4>;

  std::optional<Neighbours> neighbours_of(kernel::ValueId id, Element element) const;
  /// Moves one of as many vectors as the group has elements, as they lie in memory.
  VectorInstruction parts_of(kernel::ValueId id, const Neighbours& group, std::size_t row);
  /// Within each part, the even lanes of each pair of vectors, and then the odd ones.
  void unzip(Vectors& vectors, std::int64_t part);
  Value load_together(kernel::ValueId id, const Neighbours& group, Element wanted);
  void store_together(kernel::ValueId id, const Neighbours& group);

  const kernel::Kernel& kernel_;
  const Tile& tile_;
  VectorBuilder& builder_;
  std::vector<AxisSet> varies_;
  std::vector<Element> masks_;
  std::vector<Value> known_;
  std::vector<std::size_t> journal_;
};

}  // namespace jiffy::native
