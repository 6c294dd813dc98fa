#include "schedule/loops/unroll.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "graph/scalar.hpp"
#include "kernel/expand.hpp"

namespace jiffy::schedule {
namespace {

using graph::Fn;
using kernel::Instruction;
using kernel::Kernel;
using kernel::Kind;
using kernel::kNoAxis;
using kernel::Procedure;
using kernel::ValueId;

// Costs are in instructions.

/// Up to here, a call costs about as much as the loops and wider vectors of a kernel save.
constexpr std::int64_t kSmallCost = 192;
constexpr std::int64_t kSmallPositions = 512;
/// For moving an element between lanes; and as many as could run while the first such move does.
constexpr std::int64_t kMoveCost = 2;
constexpr std::int64_t kMoveDelay = 8;

/// A kernel's positions, with those along one axis, if any, taken a vector at a time.
struct Division {
  const Kernel& kernel;
  std::size_t axis;
  std::int64_t lanes;

  std::int64_t steps(std::size_t along) const {
    return ceil_div(kernel.axes[along].extent, along == axis ? lanes : 1);
  }
  std::int64_t steps_over(AxisSet axes) const {
    std::int64_t count = 1;
    for (std::size_t along = 0; along < kernel.axes.size(); ++along) {
      if (has_axis(axes, along)) count *= steps(along);
    }
    return count;
  }
  bool splits(AxisSet axes) const { return axis != kNoAxis && has_axis(axes, axis); }

  /// With every input in memory.
  std::int64_t cost(std::span<const AxisSet> varies) const {
    std::int64_t total = 0;
    for (std::size_t id = 0; id < kernel.body.size(); ++id) {
      const Instruction& each = kernel.body[id];
      const std::int64_t count = steps_over(varies[id]);
      if (each.reduces()) {
        total += steps_over(all_axes(kernel.axes.size()));
        const auto halvings = std::countr_zero(static_cast<std::uint64_t>(lanes));
        if (splits(kernel.reduced_axes()))
          total += (count * (kMoveCost + 1) + kMoveDelay / 2) * halvings;
      } else if (each.touches_memory()) {
        const bool is_spread =
            splits(varies[id]) && kernel.accesses[each.literal].strides[axis] != 1;
        total += is_spread ? kMoveCost * kernel.extent_of(varies[id]) : count;
      } else if (each.kind == Kind::gather) {
        total += kMoveCost * kernel.extent_of(varies[id]);
      } else if (each.kind == Kind::map) {
        total += count * graph::traits(each.fn).cost;
      }
    }
    return total;
  }
};

/// The division for which `cost_of` is least, and that cost.
template <class Cost>
std::pair<std::size_t, std::int64_t> cheapest_axis(const Kernel& kernel, std::int64_t lanes,
                                                   Cost cost_of) {
  std::pair best(kNoAxis, cost_of(Division{kernel, kNoAxis, lanes}));
  for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis) {
    if (kernel.axes[axis].extent == 1 || lanes == 1) continue;
    const std::int64_t cost = cost_of(Division{kernel, axis, lanes});
    if (cost < best.second) best = {axis, cost};
  }
  return best;
}

/// What it takes to bring an access's elements into the form that a division needs. It judges by
/// the first few.
std::int64_t cost_of_form(const Division& division, std::size_t access, const Place& place,
                          const Cells& cells, const ProcedureBuilder& builder) {
  const Kernel& kernel = division.kernel;
  const AxisSet axes = kernel.axes_of(access);
  const std::int64_t moves = kMoveDelay + kMoveCost * kernel.extent_of(axes);
  const auto first = cells.peek(place);
  if (!division.splits(axes)) return first && builder[first->value].count > 1 ? moves : 0;
  const kernel::Access& walk = kernel.accesses[access];
  const auto second = cells.peek(place + walk.strides[division.axis] * bytes_of(walk.dtype));
  if (!first && !second) return 0;
  if (!first || !second || first->value != second->value) return moves;
  const bool is_in_place = first->lane == 0 && second->lane <= 1;
  return is_in_place ? 0 : kMoveDelay + kMoveCost * division.steps_over(axes);
}

std::size_t choose_axis(const Kernel& kernel, std::int64_t lanes, std::span<const Place> places,
                        const Cells& cells, const ProcedureBuilder& builder) {
  const std::vector<AxisSet> varies = kernel.variation();
  const auto cost_of = [&](const Division& division) {
    std::int64_t cost = division.cost(varies);
    // The elements of so short a vector are likely to be wanted one by one.
    if (division.axis != kNoAxis && kernel.axes[division.axis].extent < 4) cost += 4 * kMoveDelay;
    for (const Instruction& each : kernel.body) {
      if (each.kind != Kind::load) continue;
      cost += cost_of_form(division, each.literal, places[each.literal], cells, builder);
    }
    return cost;
  };
  return cheapest_axis(kernel, lanes, cost_of).first;
}

/// Takes the instructions in turn, and writes each for all its positions.
class Unroller {
 public:
  Unroller(const Division& division, kernel::Math math, std::span<const Place> places, Cells& cells,
           ProcedureBuilder& builder)
      : division_(division),
        kernel_(division.kernel),
        has_fma_(math != kernel::Math::library),
        places_(places),
        cells_(cells),
        builder_(builder),
        varies_(kernel_.variation()),
        position_(Strides::filled(kernel_.axes.size(), 0)) {
    std::size_t total = 0;
    firsts_.reserve(varies_.size());
    for (const AxisSet axes : varies_) {
      firsts_.push_back(
          std::exchange(total, total + static_cast<std::size_t>(division.steps_over(axes))));
    }
    values_.resize(total, Procedure::kNone);
  }

  void run() {
    // They may overwrite the kernel's inputs.
    std::vector<std::pair<Run, Cells::Elements>> point_stores;
    for (ValueId id = 0; id < kernel_.body.size(); ++id) {
      const Instruction& instruction = kernel_.body[id];
      if (instruction.kind == Kind::load) continue;
      for_each_position(varies_[id], [&] {
        if (instruction.kind != Kind::store) {
          value_of(id);
        } else if ((varies_[id] & kernel_.reduced_axes()) != 0) {
          cells_.write(run_of(id), stored_by(id));
        } else {
          point_stores.emplace_back(run_of(id), stored_by(id));
        }
      });
    }
    for (const auto& [run, elements] : point_stores) cells_.write(run, elements);
  }

 private:
  template <class Body>
  void for_each_position(AxisSet axes, Body body) {
    for (bool has_more = true; has_more;) {
      body();
      has_more = false;
      for (std::size_t axis = position_.size(); !has_more && axis-- > 0;) {
        if (!has_axis(axes, axis)) continue;
        has_more = ++position_[axis] < division_.steps(axis);
        if (!has_more) position_[axis] = 0;
      }
    }
  }

  /// How many lanes there are here, for a value that varies along these axes.
  int count_over(AxisSet axes) const {
    if (!division_.splits(axes)) return 1;
    const std::int64_t done = position_[division_.axis] * division_.lanes;
    return static_cast<int>(std::min(division_.lanes, kernel_.axes[division_.axis].extent - done));
  }

  Run run_of(ValueId id) const {
    const std::size_t at = kernel_.body[id].literal;
    const kernel::Access& access = kernel_.accesses[at];
    Run run{places_[at], access.dtype, count_over(varies_[id])};
    for (std::size_t axis = 0; axis < position_.size(); ++axis) {
      const std::int64_t stride = access.strides[axis] * bytes_of(access.dtype);
      run.first.offset += position_[axis] * stride * (axis == division_.axis ? division_.lanes : 1);
      if (axis == division_.axis) run.stride = stride;
    }
    return run;
  }

  Cells::Elements stored_by(ValueId store) {
    const ValueId id = kernel_.body[store].inputs[0];
    const int count = count_over(varies_[store]);
    if (kernel_.body[id].kind != Kind::load) return builder_.elements_of(value_of(id), count);
    Run source = run_of(id);
    source.count = count;
    return cells_.read(source);
  }

  ValueId value_of(ValueId id) {
    std::int64_t index = 0;
    for (std::size_t axis = 0; axis < position_.size(); ++axis) {
      if (has_axis(varies_[id], axis)) index = index * division_.steps(axis) + position_[axis];
    }
    ValueId& value = values_[firsts_[id] + static_cast<std::size_t>(index)];
    if (value == Procedure::kNone) value = compute(id);
    return value;
  }

  ValueId compute(ValueId id) {
    const Instruction& instruction = kernel_.body[id];
    const auto count = static_cast<std::uint8_t>(count_over(varies_[id]));
    if (instruction.reduces()) return reduce(instruction);
    if (instruction.kind == Kind::load) return cells_.load(run_of(id));
    if (instruction.kind == Kind::gather)
      return cells_.gather(run_of(id), value_of(instruction.inputs[0]));
    if (instruction.kind == Kind::constant)
      return builder_.constant(instruction.dtype, instruction.literal);
    if (instruction.kind == Kind::position) {
      const Run run = run_of(id);
      return builder_.pure({.dtype = instruction.dtype,
                            .count = count,
                            .literal = to_bits(run.first.offset),
                            .stride = count == 1 ? 0 : run.stride});
    }
    const auto op = instruction.kind == Kind::map ? Procedure::Op::map : Procedure::Op::patch;
    Procedure::Instruction made{op, instruction.fn, instruction.dtype, count};
    for (std::size_t at = 0; at < instruction.arity(); ++at)
      made.inputs[at] = value_of(instruction.inputs[at]);
    return builder_.apply(made);
  }

  ValueId reduce(const Instruction& reduction) {
    const DType dtype = reduction.dtype;
    const AxisSet reduced = kernel_.reduced_axes();
    const bool is_across = division_.splits(reduced);
    const bool fits_half = is_across && kernel_.axes[division_.axis].extent <= builder_.lanes(8);
    const int width = !is_across  ? count_over(~reduced)
                      : fits_half ? builder_.lanes(8)
                                  : static_cast<int>(division_.lanes);
    const ValueId identity = builder_.constant(dtype, graph::identity_of(reduction.fn, dtype));
    // A sum starts from +0, which terms of -0 would otherwise not show.
    SmallVector<ValueId, 32> terms;
    if (reduction.fn == Fn::add && is_floating(dtype)) terms.push_back(identity);
    // Products are added in a few chains, which take turns.
    const std::size_t chains = division_.steps_over(~reduced) >= 4
                                   ? 1
                                   : static_cast<std::size_t>(std::min<std::int64_t>(
                                         ceil_div(division_.steps_over(reduced), 3), 4));
    std::size_t turn = 0;
    for_each_position(reduced, [&] {
      const int count = count_over(~AxisSet{0});
      ValueId term = value_of(reduction.inputs[0]);
      if (reduction.kind == Kind::dot) {
        const ValueId factor = value_of(reduction.inputs[1]);
        const std::size_t chain = turn++ % chains;
        if (has_fma_ && is_floating(dtype) && count == width && chain < terms.size()) {
          terms[chain] = builder_.map(Fn::fma, dtype, width, term, factor, terms[chain]);
          return;
        }
        term = builder_.map(Fn::multiply, dtype, count, term, factor);
      }
      if (count < width) {
        Cells::Elements padded = builder_.elements_of(term, count);
        padded.resize(static_cast<std::size_t>(width), {identity});
        term = builder_.pack(padded);
      }
      terms.push_back(term);
    });
    for (std::size_t at = 0; at + 1 < terms.size(); at += 2) {
      terms.push_back(builder_.map(reduction.fn, dtype, width, terms[at + 1], terms[at]));
    }
    return is_across ? builder_.across_lanes(reduction.fn, terms.back(), width) : terms.back();
  }

  const Division& division_;
  const Kernel& kernel_;
  bool has_fma_;
  std::span<const Place> places_;
  Cells& cells_;
  ProcedureBuilder& builder_;
  std::vector<AxisSet> varies_;
  /// For each axis, in the division's steps.
  Strides position_;
  /// Each instruction's values, for the positions that it varies over; and where they start.
  std::vector<ValueId> values_;
  std::vector<std::size_t> firsts_;
};

}  // namespace

bool is_small(const Kernel& kernel, const Target& target) {
  const std::int64_t positions = kernel.extent_of(all_axes(kernel.axes.size()));
  if (positions == 0 || positions > kSmallPositions) return false;
  const std::int64_t lanes =
      std::max<std::int64_t>(target.procedure_bytes() / kernel.lane_bytes(), 1);
  // Its own code would take as many vectors side by side.
  constexpr std::int64_t kFewVectors = 4;
  if (positions <= kFewVectors * lanes) return true;
  const std::vector<AxisSet> varies = kernel.variation();
  const auto cost_of = [&](const Division& division) { return division.cost(varies); };
  const auto [axis, cost] = cheapest_axis(kernel, lanes, cost_of);
  // Nor would it have a loop along the lanes.
  const bool is_short = axis != kNoAxis && kernel.axes[axis].extent <= kFewVectors * lanes;
  return cost <= (is_short && positions <= kFewVectors * kFewVectors * lanes ? kFewVectors : 1) *
                     kSmallCost;
}

void unroll(const Kernel& kernel, const Kernel& expanded, kernel::Math math,
            std::span<const Place> places, Cells& cells, ProcedureBuilder& builder) {
  const std::int64_t lanes = builder.lanes(expanded.lane_bytes());
  const std::size_t axis = choose_axis(kernel, lanes, places, cells, builder);
  // A CPU can divide integers, though not in vectors.
  std::optional<Kernel> dividing;
  if (std::ranges::any_of(kernel.body, kernel::divides_integers))
    dividing = kernel::expand(kernel, math, ~axis_bit(axis));
  Unroller({dividing ? *dividing : expanded, axis, lanes}, math, places, cells, builder).run();
}

}  // namespace jiffy::schedule
