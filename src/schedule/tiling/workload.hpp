#pragma once

#include <cstddef>
#include <cstdint>

#include "schedule/program.hpp"

namespace jiffy::schedule {

/// What tiling needs to know of a normalised kernel. Costs are rough counts of cycles.
class Workload {
 public:
  Workload(const kernel::Kernel& kernel, const Target& target);

  /// Calls `visit(axis)` for each choice of the lanes' axis and the vectors' width, with `lanes`
  /// and `vector_bytes` set to match.
  template <class Visit>
  void for_each_choice(Visit visit) {
    for (const bool wide : {true, false}) {
      if (wide && target_.wide_vector_bytes <= target_.vector_bytes) continue;
      use_vectors_of(wide ? target_.wide_vector_bytes : target_.vector_bytes);
      for (std::size_t axis = 0; axis < kernel_.axes.size(); ++axis) {
        if (!wide || kernel_.axes[axis].extent * lane_bytes_ > target_.vector_bytes) visit(axis);
      }
    }
  }
  void use_vectors_of(std::int64_t bytes) {
    vector_bytes = bytes;
    lanes = bytes / lane_bytes_;
  }
  /// A whole kernel's cycles, with what the width adds to them.
  double with_width(double cycles) const;

  /// The cost of one vector's worth of row values, or of point values, with the lanes along an
  /// axis, and perhaps a tile `across` them.
  double row_cycles(std::size_t lane_axis, std::size_t across = kernel::kNoAxis) const {
    return cycles(true, lane_axis, lanes, across);
  }
  double point_cycles(std::size_t lane_axis, std::int64_t used_lanes,
                      std::size_t across = kernel::kNoAxis) const {
    return cycles(false, lane_axis, used_lanes, across);
  }

  /// A parallel axis, if there is any, on which a tile of `count` lets a strided access move
  /// several vectors together. The first `skipped` accesses play no part.
  struct Across {
    std::size_t axis = kernel::kNoAxis;
    std::int64_t count = 1;
  };
  Across across(std::size_t lane_axis, std::size_t skipped = 0) const;

  /// The parallel axis that neighbouring sums are best gathered along.
  std::size_t best_gather_axis() const;

  std::int64_t vector_bytes = 0;
  std::int64_t lanes = 1;
  /// The parallel axes come first, and there are this many.
  std::size_t parallel_axes = 0;
  double points = 1;
  double terms = 1;
  int reductions = 0;
  /// The arithmetic, in instructions.
  int row_cost = 0;
  int point_cost = 0;
  /// How many sums can be gathered into a vector, or 0 if the kernel does not allow that.
  std::int64_t gathered = 0;

 private:
  bool is_wide() const { return vector_bytes > target_.vector_bytes; }
  double cycles(bool rows, std::size_t lane_axis, std::int64_t used_lanes,
                std::size_t across) const;

  const kernel::Kernel& kernel_;
  const Target& target_;
  std::int64_t lane_bytes_;
  /// Accesses, one bit each.
  std::uint64_t rewritten_accesses_;
  std::uint64_t row_accesses_ = 0;
  std::uint64_t stored_accesses_ = 0;
};

}  // namespace jiffy::schedule
