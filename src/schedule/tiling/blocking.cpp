#include "schedule/tiling/blocking.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "schedule/tiling/packing.hpp"
#include "schedule/tiling/sharing.hpp"

namespace jiffy::schedule {
namespace {

using kernel::Instruction;
using kernel::Kernel;
using kernel::Kind;
using kernel::kNoAxis;
using kernel::ValueId;

/// Packing an operand into panels pays once it is swept this many times.
constexpr std::int64_t kSweepsToPack = 8;
/// Beyond this many elements, packing's order is kinder to the cache than a tile's.
constexpr std::int64_t kMaxUnpacked = 4096;

/// The most steps of a sum over several axes to write out in full: more in a long contraction.
constexpr std::int64_t kMostUnrolled = 8;
constexpr std::int64_t kMostUnrolledIfLong = 16;
constexpr std::int64_t kFewTerms = 128;
constexpr double kLongCycles = 50'000;

/// Whether each of an operand's elements is loaded by only one tile. Packing it would then add a
/// store and a load to the same scattered reads.
bool is_read_once(const Kernel& kernel, std::size_t operand) {
  std::int64_t loads = 1;
  for (std::size_t at = 0; at < kernel.axes.size(); ++at) {
    const kernel::Axis& axis = kernel.axes[at];
    if (has_axis(kernel.axes_of(operand), at)) {
      loads *= axis.extent;
    } else if (axis.extent > axis.tile) {
      return false;
    }
  }
  return loads <= kMaxUnpacked;
}

/// Adds the sums so far to the dot.
void resume_from(Call& call, const Location& partial) {
  std::vector<Instruction>& body = call.kernel.body;
  const DType dtype = body[kDot].dtype;
  for (Instruction& instruction : std::span(body).subspan(kDot + 1)) {
    for (ValueId& input : std::span(instruction.inputs).first(instruction.arity())) {
      if (input >= kDot) input += 2;
    }
  }
  body.insert(
      body.begin() + kDot + 1,
      {{.kind = Kind::load, .dtype = dtype, .literal = call.access(partial, dtype)},
       {.kind = Kind::map, .fn = graph::Fn::add, .dtype = dtype, .inputs = {kDot, kDot + 1}}});
}

/// Stores the dot, in place of the epilogue.
void suspend_to(Call& call, const Location& partial) {
  Kernel& kernel = call.kernel;
  const DType dtype = kernel.body[kDot].dtype;
  kernel.body.resize(kDot + 1);
  kernel.accesses.resize(2);
  call.arguments.resize(2);
  kernel.add({.kind = Kind::store,
              .dtype = dtype,
              .inputs = {kDot},
              .literal = call.access(partial, dtype)});
}

class Blocker {
 public:
  Blocker(Call call, const RegisterTile& tile, Builder& builder)
      : call_(std::move(call)), builder_(builder), target_(builder.target()) {
    Kernel& kernel = call_.kernel;
    element_bytes_ = bytes_of(kernel.body[kDot].dtype);
    kernel.vector_bytes = tile.vector_bytes;
    lanes_ = kernel.lanes();
    kernel.lane_axis = tile.lane_axis;
    kernel.axes[tile.columns].tile = tile.width;
    if (tile.rows != kNoAxis) kernel.axes[tile.rows].tile = tile.height;
    if (tile.lane_axis != tile.columns) kernel.gather_axis = tile.columns;
    order_loops(tile);
    most_unrolled_ = terms() == kernel.axes.back().extent ? 2
                     : tile.cycles < kLongCycles          ? kMostUnrolled
                                                          : kMostUnrolledIfLong;
    prefetch_rows();
    choose_blocks();
  }

  void run(double cycles) {
    straighten_resident_operand();
    const std::uint64_t packed =
        (needs_packing(call_, 0) ? 1 : 0) | (needs_packing(call_, 1) ? 2 : 0);
    share_among_threads(call_, cycles, packed, builder_,
                        [this](Call share) { launch_blocks(std::move(share)); });
  }

 private:
  void launch_blocks(Call call) {
    const std::int64_t extent = call.kernel.axes[inner_].extent;
    if (extent <= block_ && !packs_panels_) {
      launch_block(std::move(call));
      return;
    }
    // Panels must be whole, so a ragged end is a block of its own.
    const std::int64_t whole = packs_panels_ ? extent - extent % span(inner_) : extent;
    for (std::int64_t start = 0; start < extent;) {
      const std::int64_t size = start < whole ? std::min(block_, whole - start) : extent - whole;
      Call block = call;
      block.restrict(inner_, start, size);
      if (packs_panels_ && start < whole) block.split(inner_, span(inner_));
      launch_block(std::move(block));
      start += size;
    }
  }

  /// The elements that a tile covers along an axis.
  std::int64_t span(std::size_t axis) const {
    return call_.kernel.axes[axis].tile * (axis == call_.kernel.lane_axis ? lanes_ : 1);
  }

  std::int64_t terms() const {
    return element_count(call_.kernel.extents_over(call_.kernel.reduced_axes()));
  }

  void order_loops(const RegisterTile& tile) {
    Kernel& kernel = call_.kernel;
    std::size_t inner = tile.columns;
    std::size_t outer = tile.rows;
    // The other axes that sweep the columns' operand again, as the rows do.
    AxisSet more_rows = 0;
    const std::size_t swept = has_axis(kernel.axes_of(0), inner) ? 0 : 1;
    if (outer != kNoAxis) {
      if (!has_axis(kernel.axes_of(swept), outer))
        more_rows = kernel.parallel_axes() & ~kernel.axes_of(swept) & ~axis_bit(outer);
      const std::int64_t columns = kernel.axes[inner].extent;
      const std::int64_t rows = kernel.axes[outer].extent * kernel.extent_of(more_rows);
      const bool fits = terms() * columns * element_bytes_ <= target_.level1_bytes / 2;
      const std::int64_t stride = kernel.accesses[swept].strides[inner];
      // Packing windows into panels would copy what they share again for each panel.
      const bool repays = more_rows != 0 && stride != 1
                              ? rows > tile.height
                              : rows >= kSweepsToPack * tile.height && !is_windows(kernel, swept);
      packs_panels_ = inner == kernel.lane_axis && !fits && repays &&
                      terms() * span(inner) * element_bytes_ >= target_.level1_bytes / 8;
      // Otherwise the smaller operand is the one to sweep again and again.
      if (!packs_panels_ && !fits && rows < columns) std::swap(inner, outer);
      is_swept_again_ =
          kernel.axes[outer].extent > span(outer) || (packs_panels_ && more_rows != 0);
    }
    // Those of them that move the rows' operand less than the rows do go inside the rows.
    AxisSet inside = 0;
    const Strides& strides = kernel.accesses[1 - swept].strides;
    for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
      if (has_axis(more_rows, axis) &&
          (outer != tile.rows || std::abs(strides[axis]) < std::abs(strides[outer])))
        inside |= axis_bit(axis);
    }
    if (outer != kNoAxis && outer == tile.rows && terms() <= kFewTerms)
      inside |= continuing_results(swept, outer);
    SmallVector<std::size_t, 8> order;
    const auto add = [&](AxisSet axes) {
      for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
        const bool is_placed = axis == inner || axis == outer || axis == kernel.lane_axis;
        if (!is_placed && has_axis(axes, axis)) order.push_back(axis);
      }
    };
    add(kernel.parallel_axes() & ~inside);
    if (outer != kNoAxis) {
      outer_ = order.size();
      order.push_back(outer);
    }
    add(inside);
    inner_ = order.size();
    order.push_back(inner);
    add(kernel.reduced_axes());
    // A large operand that must be packed is read as it lies, a part of the sum at a time.
    const Strides& source = kernel.accesses[swept].strides;
    if (std::abs(source[kernel.lane_axis]) > 1 &&
        kernel.bytes_of_access(swept) > target_.level2_bytes / 4) {
      std::ranges::sort(std::span(order).subspan(inner_ + 1), {},
                        [&](std::size_t axis) { return std::pair(-std::abs(source[axis]), axis); });
    }
    if (kernel.axes[kernel.lane_axis].reduced) order.push_back(kernel.lane_axis);
    call_.reorder(order);
  }

  /// With few terms, time goes on writing the results. These are the axes that carry on along their
  /// rows, if the operand that is then swept for each tile of rows is small.
  AxisSet continuing_results(std::size_t swept, std::size_t rows) const {
    const Kernel& kernel = call_.kernel;
    const Strides& results = kernel.accesses.back().strides;
    AxisSet axes = 0;
    for (std::size_t axis = 0; axis < results.size(); ++axis) {
      if (results[axis] > 0 && results[axis] < results[rows]) axes |= axis_bit(axis);
    }
    const kernel::Access& operand = kernel.accesses[swept];
    const Shape extents = kernel.extents_over(axes | kernel.reduced_axes());
    return reach_of(extents, operand.strides, operand.dtype).bytes <= target_.level2_bytes / 4
               ? axes
               : 0;
  }

  void choose_blocks() {
    const Kernel& kernel = call_.kernel;
    const std::size_t last = kernel.axes.size() - 1;
    depths_ = kernel.extents_over(kernel.reduced_axes());
    block_ = kernel.axes[inner_].extent;
    if (!is_swept_again_) return;
    const auto evenly = [](std::int64_t extent, std::int64_t most, std::int64_t multiple) {
      const std::int64_t size = std::max(most / multiple, std::int64_t{1}) * multiple;
      return std::min(round_up(ceil_div(extent, ceil_div(extent, size)), multiple), extent);
    };
    const std::int64_t slice_bytes = span(outer_) * element_bytes_;
    const std::int64_t length = depths_[last];
    depths_[last] = evenly(
        length,
        std::max({target_.level1_bytes * 3 / 4 / slice_bytes, kMinDepth, length / kMaxParts}),
        lanes_);
    // The other axes of the sum are cut until one panel fits the second-level cache.
    const std::int64_t most_terms =
        target_.level2_bytes / 2 / (span(inner_) * element_bytes_ + slice_bytes);
    std::int64_t parts = ceil_div(length, depths_[last]);
    for (std::size_t axis = inner_ + 1; axis < last && element_count(depths_) > most_terms;
         ++axis) {
      const std::int64_t extent = depths_[axis];
      const std::int64_t least = ceil_div(extent, std::max<std::int64_t>(kMaxParts / parts, 1));
      depths_[axis] =
          evenly(extent, std::max(most_terms * extent / element_count(depths_), least), 1);
      parts *= ceil_div(extent, depths_[axis]);
    }
    block_ = evenly(block_, target_.level2_bytes / 2 / (element_count(depths_) * element_bytes_),
                    span(inner_));
  }

  /// A slice whose terms lie far apart falls in a few of the cache's sets, and cannot stay there.
  void straighten_resident_operand() {
    const Kernel& kernel = call_.kernel;
    if (!packs_panels_ || kernel.axes[inner_].extent < kSweepsToPack * span(inner_)) return;
    const std::size_t last = kernel.axes.size() - 1;
    for (std::size_t operand = 0; operand < 2; ++operand) {
      const Strides& strides = kernel.accesses[operand].strides;
      if (strides[inner_] == 0 && !is_windows(kernel, operand) &&
          std::abs(strides[last]) * element_bytes_ >= target_.level1_bytes / 32) {
        pack(call_, operand, last, builder_);
      }
    }
  }

  void launch_block(Call block) {
    if (element_count(depths_) == terms()) {
      launch_packed(std::move(block));
      return;
    }
    const Kernel& kernel = block.kernel;
    const std::size_t columns =
        kernel.gather_axis == kNoAxis ? kernel.lane_axis : kernel.gather_axis;
    const Location partial =
        dense_temporary(kernel, ~kernel.reduced_axes(), columns, kernel.body[kDot].dtype, builder_);
    std::vector<Call> parts{block};
    // A panel's axis has moved the reduced ones along.
    for (std::size_t at = inner_ + 1; at < depths_.size(); ++at) {
      const std::size_t axis = at + kernel.axes.size() - depths_.size();
      const std::int64_t extent = kernel.axes[axis].extent;
      for (const Call& whole : std::exchange(parts, {})) {
        for (std::int64_t start = 0; start < extent; start += depths_[at])
          parts.emplace_back(whole).restrict(axis, start, std::min(depths_[at], extent - start));
      }
    }
    for (std::size_t at = 0; at < parts.size(); ++at) {
      if (at + 1 < parts.size()) suspend_to(parts[at], partial);
      if (at > 0) resume_from(parts[at], partial);
      launch_packed(std::move(parts[at]));
    }
  }

  bool needs_packing(const Call& call, std::size_t operand) const {
    const Strides& strides = call.kernel.accesses[operand].strides;
    const std::int64_t stride = strides[call.kernel.lane_axis];
    if (stride == 0) return false;
    if (packs_panels_ && strides[outer_] == 0)
      return stride != 1 || strides.back() != call.kernel.axes[call.kernel.lane_axis].extent;
    return stride != 1 &&
           (!is_read_once(call.kernel, operand) || builder_.repeats(call.arguments[operand]) > 1);
  }

  void launch_packed(Call call) {
    for (std::size_t operand = 0; operand < 2; ++operand) {
      if (needs_packing(call, operand)) pack(call, operand, call.kernel.lane_axis, builder_);
    }
    if (packs_panels_) prefetch_panels(call.kernel);
    join_sums(call);
    unroll_windows(call.kernel, most_unrolled_);
    builder_.launch(std::move(call));
  }

  /// Packing may have made neighbouring axes of the sum run on as one, in a longer inner loop.
  static void join_sums(Call& call) {
    Kernel& kernel = call.kernel;
    for (std::size_t axis = 1; axis < kernel.axes.size(); ++axis) {
      const bool runs_on = std::ranges::all_of(kernel.accesses, [&](const kernel::Access& access) {
        return access.strides[axis - 1] == access.strides[axis] * kernel.axes[axis].extent;
      });
      if (kernel.axes[axis - 1].reduced && runs_on)
        kernel.axes[axis].extent *= std::exchange(kernel.axes[axis - 1].extent, 1);
    }
  }

  /// Where the outer axis walks along many rows of a large array at once, such as an image's
  /// channels, there are more of them than the core's own prefetchers follow.
  void prefetch_rows() {
    Kernel& kernel = call_.kernel;
    if (outer_ == kNoAxis) return;
    for (std::size_t at = kDot; at < kernel.accesses.size(); ++at) {
      kernel::Access& access = kernel.accesses[at];
      const std::int64_t size = bytes_of(access.dtype);
      if (access.strides[outer_] == 1 && access.strides[inner_] != 0 &&
          kernel.bytes_of_access(at) > target_.level2_bytes / 2)
        access.lead_bytes = round_up(span(outer_) * size, kCacheLine);
    }
  }

  /// Panels come from the second level of cache. Where each vector is a whole line, they go by
  /// faster than the core's own prefetchers bring them.
  static void prefetch_panels(Kernel& kernel) {
    if (kernel.vector_bytes < kCacheLine) return;
    for (kernel::Access& operand : std::span(kernel.accesses).first(2)) {
      if (operand.strides[kernel.lane_axis] != 0) operand.lead_bytes = 8 * kCacheLine;
    }
  }

  /// Shorter parts of a reduction would spend too much on their sums so far.
  static constexpr std::int64_t kMinDepth = 256;
  /// The parts are added one after another, so more of them would let rounding errors grow.
  static constexpr std::int64_t kMaxParts = 64;

  Call call_;
  Builder& builder_;
  const Target& target_;
  std::int64_t element_bytes_;
  std::int64_t lanes_;
  /// The tile's axes in `call_`, of which the inner is its last parallel one. There may be no
  /// outer.
  std::size_t outer_ = kNoAxis;
  std::size_t inner_ = 0;
  std::int64_t most_unrolled_;
  bool is_swept_again_ = false;
  bool packs_panels_ = false;
  /// The most to take at once of the inner axis, and of each reduced axis.
  std::int64_t block_ = 0;
  Shape depths_;
};

}  // namespace

bool unroll_windows(Kernel& kernel, std::int64_t most_steps) {
  std::size_t axis = kernel.axes.size();
  for (; axis > 0 && kernel.axes[axis - 1].reduced; --axis) {
    kernel::Axis& each = kernel.axes[axis - 1];
    const std::int64_t steps =
        ceil_div(each.extent, axis - 1 == kernel.lane_axis ? kernel.lanes() : 1);
    if (steps > most_steps) break;
    each.unroll = static_cast<int>(steps);
    most_steps /= steps;
  }
  return axis < kernel.axes.size();
}

void launch_in_blocks(Call call, const RegisterTile& tile, Builder& builder) {
  Blocker(std::move(call), tile, builder).run(tile.cycles);
}

}  // namespace jiffy::schedule
