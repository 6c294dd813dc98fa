#include "schedule/tiling/blocking.hpp"

#include <algorithm>
#include <cstdlib>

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

/// The most steps of a sum to write out in full.
constexpr std::int64_t kMostUnrolled = 8;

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
    if (outer != kNoAxis) {
      const std::int64_t columns = kernel.axes[inner].extent;
      const std::int64_t rows = kernel.axes[outer].extent;
      const bool fits = terms() * columns * element_bytes_ <= target_.level1_bytes / 2;
      packs_panels_ = inner == kernel.lane_axis && !fits && rows >= kSweepsToPack * tile.height &&
                      terms() * span(inner) * element_bytes_ >= target_.level1_bytes / 8;
      // Otherwise the smaller operand is the one to sweep again and again.
      if (!packs_panels_ && !fits && rows < columns) std::swap(inner, outer);
      is_swept_again_ = kernel.axes[outer].extent > span(outer);
    }
    SmallVector<std::size_t, 8> order;
    const auto add_rest = [&](bool reduced) {
      for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
        const bool is_placed = axis == inner || axis == outer || axis == kernel.lane_axis;
        if (!is_placed && kernel.axes[axis].reduced == reduced) order.push_back(axis);
      }
    };
    add_rest(false);
    if (outer != kNoAxis) {
      outer_ = order.size();
      order.push_back(outer);
    }
    inner_ = order.size();
    order.push_back(inner);
    add_rest(true);
    if (kernel.axes[kernel.lane_axis].reduced) order.push_back(kernel.lane_axis);
    call_.reorder(order);
  }

  void choose_blocks() {
    kernel::Axis& last = call_.kernel.axes.back();
    depth_ = last.extent;
    block_ = call_.kernel.axes[inner_].extent;
    // Accumulators stay in registers only through the innermost loop, so that must not be short.
    const std::int64_t steps = ceil_div(last.extent, span(call_.kernel.axes.size() - 1));
    if (steps <= (terms() > last.extent ? kMostUnrolled : 2)) last.unroll = static_cast<int>(steps);
    if (!is_swept_again_) return;
    const auto evenly = [](std::int64_t extent, std::int64_t most, std::int64_t multiple) {
      const std::int64_t size = std::max(most / multiple, std::int64_t{1}) * multiple;
      return round_up(ceil_div(extent, ceil_div(extent, size)), multiple);
    };
    const std::int64_t slice_bytes = span(outer_) * element_bytes_;
    depth_ = evenly(
        last.extent,
        std::max({target_.level1_bytes * 3 / 4 / slice_bytes, kMinDepth, last.extent / kMaxParts}),
        lanes_);
    const std::int64_t column_bytes =
        terms() / last.extent * std::min(depth_, last.extent) * element_bytes_;
    block_ = evenly(block_, target_.level2_bytes / 2 / column_bytes, span(inner_));
  }

  /// A slice whose terms lie far apart falls in a few of the cache's sets, and cannot stay there.
  void straighten_resident_operand() {
    const Kernel& kernel = call_.kernel;
    if (!packs_panels_ || kernel.axes[inner_].extent < kSweepsToPack * span(inner_)) return;
    const std::size_t last = kernel.axes.size() - 1;
    for (std::size_t operand = 0; operand < 2; ++operand) {
      const Strides& strides = kernel.accesses[operand].strides;
      if (strides[inner_] == 0 &&
          std::abs(strides[last]) * element_bytes_ >= target_.level1_bytes / 32) {
        pack(call_, operand, last, builder_);
      }
    }
  }

  void launch_block(Call block) {
    const Kernel& kernel = block.kernel;
    const std::size_t last = kernel.axes.size() - 1;
    const std::int64_t extent = kernel.axes[last].extent;
    if (extent <= depth_) {
      launch_packed(std::move(block));
      return;
    }
    const std::size_t columns =
        kernel.gather_axis == kNoAxis ? kernel.lane_axis : kernel.gather_axis;
    const Location partial =
        dense_temporary(kernel, ~kernel.reduced_axes(), columns, kernel.body[kDot].dtype, builder_);
    for (std::int64_t start = 0; start < extent; start += depth_) {
      Call part = block;
      part.restrict(last, start, std::min(depth_, extent - start));
      if (start + depth_ < extent) suspend_to(part, partial);
      if (start > 0) resume_from(part, partial);
      launch_packed(std::move(part));
    }
  }

  bool needs_packing(const Call& call, std::size_t operand) const {
    const Strides& strides = call.kernel.accesses[operand].strides;
    const std::int64_t stride = strides[call.kernel.lane_axis];
    if (stride == 0) return false;
    if (packs_panels_ && strides[outer_] == 0) return true;
    return stride != 1 &&
           (!is_read_once(call.kernel, operand) || builder_.repeats(call.arguments[operand]) > 1);
  }

  void launch_packed(Call call) {
    for (std::size_t operand = 0; operand < 2; ++operand) {
      if (needs_packing(call, operand)) pack(call, operand, call.kernel.lane_axis, builder_);
    }
    if (packs_panels_) prefetch_panels(call.kernel);
    builder_.launch(std::move(call));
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
  /// The tile's axes in `call_`, which are its innermost parallel ones. There may be no outer.
  std::size_t outer_ = kNoAxis;
  std::size_t inner_ = 0;
  bool is_swept_again_ = false;
  bool packs_panels_ = false;
  /// The most to take at once of the inner axis, and of the last reduced axis.
  std::int64_t block_ = 0;
  std::int64_t depth_ = 0;
};

}  // namespace

void launch_in_blocks(Call call, const RegisterTile& tile, Builder& builder) {
  Blocker(std::move(call), tile, builder).run(tile.cycles);
}

}  // namespace jiffy::schedule
