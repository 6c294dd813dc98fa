#include "backend/native/vectorize.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/native/evaluator.hpp"
#include "kernel/passes.hpp"

namespace jiffy::native {
namespace {

using graph::Fn;
using kernel::Instruction;
using kernel::Kernel;
using kernel::Kind;
using kernel::Pass;
using kernel::ValueId;

/// For each of a pass's reductions, a value for each Element.
using Accumulators = SmallVector<Value, 64>;

class Vectorizer {
 public:
  Vectorizer(const Kernel& kernel, Code& code)
      : kernel_(kernel),
        code_(code),
        builder_(code),
        tile_(kernel),
        values_(kernel, tile_, builder_),
        reduced_(kernel.reduced_axes()),
        parallel_axes_(kernel.axes.size() - static_cast<std::size_t>(std::popcount(reduced_))),
        lanes_(kernel.lanes()),
        plan_(kernel::plan_of(kernel, values_.variation())) {
    code.vector_bytes = static_cast<std::size_t>(kernel.vector_bytes);
    code.cursor_count = code.argument_count = kernel.accesses.size();
    code.rewritten_cursors = kernel.rewritten_accesses();
    tile_.set_lanes(kernel.lane_axis, lanes_);
  }

  void run() {
    compute_uniform_values();
    parallel_loops(0);
    code_.mark_innermost_loops();
  }

 private:
  /// Computes, before any loop, what varies along no axis and yet is used by something that does.
  void compute_uniform_values() {
    for (ValueId id = 0; id < kernel_.body.size(); ++id) {
      const Instruction& user = kernel_.body[id];
      if (values_.variation()[id] == 0) continue;
      for (std::size_t at = 0; at < user.arity(); ++at) {
        if (values_.variation()[user.inputs[at]] == 0) values_.get(user.inputs[at], 0);
      }
    }
  }

  std::int64_t tile_span(std::size_t axis) const {
    return kernel_.axes[axis].tile * (axis == kernel_.lane_axis ? lanes_ : 1);
  }

  template <class Body>
  void loop(std::size_t axis, std::int64_t trips, std::int64_t step, Body body) {
    const std::int64_t index = std::ssize(code_.loops);
    code_.loops.push_back({.trips = trips, .begin = code_.instructions.size()});
    code_.instructions.push_back({.op = VectorOp::loop_begin, .offset = index});
    const std::uint64_t used_outside = std::exchange(values_.used_cursors, 0);
    body();
    VectorLoop& made = code_.loops[static_cast<std::size_t>(index)];
    for (std::size_t cursor = 0; cursor < kernel_.accesses.size(); ++cursor) {
      const kernel::Access& access = kernel_.accesses[cursor];
      const std::int64_t bytes = step * access.strides[axis] * jiffy::bytes_of(access.dtype);
      if (bytes != 0 && has_axis(values_.used_cursors, cursor))
        made.advances.push_back({static_cast<Cursor>(cursor), bytes});
    }
    values_.used_cursors |= used_outside;
    made.end = code_.instructions.size();
    code_.instructions.push_back({.op = VectorOp::loop_end, .offset = index});
  }

  /// Cuts the current piece of an axis into pieces of `step`, and calls `body` to write each kind.
  template <class Body>
  void cut(std::size_t axis, std::int64_t step, std::int64_t unroll, const Body& body) {
    const Tile::Piece whole = tile_.piece(axis);
    const auto write = [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t start = from; start < to; start += step) {
        tile_.piece(axis) = {whole.start + start, std::min(step, to - start)};
        values_.scoped(body);
      }
    };
    const std::int64_t turn = step * unroll;
    const std::int64_t trips = whole.count / turn;
    if (trips > 1) loop(axis, trips, turn, [&] { write(0, turn); });
    write(trips > 1 ? trips * turn : 0, whole.count);
    tile_.piece(axis) = whole;
  }

  void parallel_loops(std::size_t axis) {
    if (axis == parallel_axes_) {
      write_tile();
      return;
    }
    tile_.piece(axis) = {0, kernel_.axes[axis].extent};
    cut(axis, tile_span(axis), kernel_.axes[axis].unroll, [&] { parallel_loops(axis + 1); });
  }

  /// Takes the tile's elements in groups: `compute(group)`, and then `use(element)` for each.
  template <class Compute, class Use>
  void for_each_element(AxisSet axes, Compute compute, Use use) {
    const Elements all = tile_.elements(axes);
    for (std::span<const Element> rest = all; !rest.empty();) {
      const auto group = rest.first(std::min(kernel_.interleaved, rest.size()));
      compute(group);
      for (const Element element : group) use(element);
      rest = rest.subspan(group.size());
    }
  }

  void compute_inputs(const kernel::ValueIds& users, std::span<const Element> group) {
    for (const ValueId id : users) {
      const Instruction& user = kernel_.body[id];
      if (user.kind != Kind::dot) values_.get_together(user.inputs[0], group);
    }
  }

  void write_tile() {
    for (const Pass& pass : plan_.passes) write_pass(pass);
    const auto compute = [&](std::span<const Element> group) {
      compute_inputs(plan_.point_stores, group);
    };
    for_each_element(~reduced_, compute, [&](Element element) {
      for (const ValueId id : plan_.point_stores) values_.store(id, element);
    });
    tile_.set_lanes(kernel_.lane_axis, lanes_);
  }

  void write_pass(const Pass& pass) {
    for (std::size_t axis = parallel_axes_; axis < kernel_.axes.size(); ++axis) {
      tile_.piece(axis) = {0, std::min(kernel_.axes[axis].extent, tile_span(axis))};
    }
    const Elements partials = tile_.elements(~AxisSet{0});
    const Elements points = tile_.elements(~reduced_);
    Accumulators totals;
    values_.scoped([&] {
      for (const ValueId id : pass.invariants) values_.get_together(id, points);
      totals = start_accumulators(pass, partials);
      reduced_loops(pass, partials, parallel_axes_, totals);
    });
    for (std::size_t axis = parallel_axes_; axis < kernel_.axes.size(); ++axis)
      tile_.piece(axis) = {};
    for (std::size_t at = 0; at < pass.reductions.size(); ++at) {
      finish(pass.reductions[at], partials, points, &totals[at * tile_.element_limit()]);
    }
    if (kernel_.gather_axis != kernel::kNoAxis) {
      tile_.set_lanes(kernel_.gather_axis, gathered_count(pass.reductions[0]));
    }
  }

  Accumulators start_accumulators(const Pass& pass, const Elements& partials) {
    auto accumulators =
        Accumulators::filled(pass.reductions.size() * tile_.element_limit(), kNoValue);
    for (std::size_t at = 0; at < pass.reductions.size(); ++at) {
      const Instruction& reduction = kernel_.body[pass.reductions[at]];
      const Value identity =
          builder_.constant(reduction.dtype, graph::identity_of(reduction.fn, reduction.dtype));
      for (const Element element : partials) {
        accumulators[at * tile_.element_limit() + element] =
            builder_.emit(VectorOp::copy, identity);
      }
    }
    return accumulators;
  }

  void reduced_loops(const Pass& pass, const Elements& partials, std::size_t axis,
                     const Accumulators& accumulators) {
    if (axis == kernel_.axes.size()) {
      write_step(pass, accumulators);
      return;
    }
    tile_.piece(axis) = {0, kernel_.axes[axis].extent};
    blocked_loop(pass, partials, axis, accumulators);
  }

  /// Covers the current piece of a reduced axis, in blocks of blocks if it is long.
  void blocked_loop(const Pass& pass, const Elements& partials, std::size_t axis,
                    const Accumulators& accumulators) {
    std::int64_t inner_terms = 1;
    for (std::size_t inner = axis + 1; inner < kernel_.axes.size(); ++inner) {
      inner_terms *= ceil_div(kernel_.axes[inner].extent, tile_span(inner));
    }
    const std::int64_t steps = ceil_div(tile_.piece(axis).count, tile_span(axis));
    const std::int64_t block = pass.block_of(steps, inner_terms);
    if (steps <= block) {
      cut(axis, tile_span(axis), kernel_.axes[axis].unroll,
          [&] { reduced_loops(pass, partials, axis + 1, accumulators); });
      return;
    }
    cut(axis, block * tile_span(axis), 1, [&] {
      const Accumulators parts = start_accumulators(pass, partials);
      blocked_loop(pass, partials, axis, parts);
      for (std::size_t at = 0; at < parts.size(); ++at) {
        if (parts[at] == kNoValue) continue;
        const ValueId id = pass.reductions[at / tile_.element_limit()];
        builder_.assign(accumulators[at], combine(id, parts[at], accumulators[at]));
      }
    });
  }

  Value combine(ValueId id, Value term, Value total) {
    const Instruction& reduction = kernel_.body[id];
    return builder_.apply(reduction.fn, reduction.dtype, reduction.dtype, {term, total, kNoValue},
                          static_cast<int>(lanes_));
  }

  Value accumulate(ValueId id, Element element, Value total) {
    const Instruction& reduction = kernel_.body[id];
    const Value a = values_.get(reduction.inputs[0], element);
    if (reduction.kind == Kind::reduce) return combine(id, a, total);
    const Value b = values_.get(reduction.inputs[1], element);
    const DType dtype = reduction.dtype;
    if (is_floating(dtype)) return builder_.emit(VectorOp::fma, a, b, total);
    const auto count = static_cast<int>(lanes_);
    return combine(id, builder_.apply(Fn::multiply, dtype, dtype, {a, b, kNoValue}, count), total);
  }

  void write_step(const Pass& pass, const Accumulators& accumulators) {
    const bool sums_lanes = has_axis(reduced_, kernel_.lane_axis);
    const auto compute = [&](std::span<const Element> group) {
      if (group.size() == 1) return;
      compute_inputs(pass.stores, group);
      compute_inputs(pass.reductions, group);
    };
    for_each_element(~AxisSet{0}, compute, [&](Element element) {
      for (const ValueId id : pass.stores) values_.store(id, element);
      for (std::size_t at = 0; at < pass.reductions.size(); ++at) {
        const Value total = accumulators[at * tile_.element_limit() + element];
        Value next = accumulate(pass.reductions[at], element, total);
        if (sums_lanes && tile_.live_lanes(element) < lanes_) {
          next = builder_.first_lanes(tile_.live_lanes(element), next, total);
        }
        builder_.assign(total, next);
      }
    });
  }

  Value swap(Value value, std::int64_t bytes) {
    const Lane lane = builder_.lane(value);
    return builder_.emit({.op = VectorOp::swap,
                          .lane = lane,
                          .operands = {value, kNoValue, kNoValue},
                          .stride = bytes},
                         lane);
  }

  /// Combines a reduction's accumulators into its value for each point.
  void finish(ValueId id, const Elements& partials, const Elements& points, Value* totals) {
    const Element point_mask = tile_.mask(~reduced_);
    for (const Element element : partials) {
      const Element point = element & point_mask;
      if (point != element) totals[point] = combine(id, totals[element], totals[point]);
    }
    if (kernel_.gather_axis != kernel::kNoAxis) {
      gather_sums(id, points, totals);
      return;
    }
    for (const Element point : points) {
      Value total = totals[point];
      if (has_axis(reduced_, kernel_.lane_axis)) {
        const std::int64_t size = bytes_of(builder_.lane(total));
        for (std::int64_t apart = lanes_ / 2; apart > 0; apart /= 2) {
          total = combine(id, swap(total, apart * size), total);
        }
      }
      values_.set(id, point, total);
    }
  }

  std::int64_t gathered_count(ValueId id) const {
    return std::min(16 / jiffy::bytes_of(kernel_.body[id].dtype), lanes_);
  }

  /// In each `count` lanes: the sums of a's neighbouring ones, and then of b's.
  Value pair_sums(Value a, Value b, std::int64_t count) {
    const auto pick = [&](VectorOp op) {
      const Lane lane = builder_.lane(b);
      return builder_.emit({.op = op,
                            .lane = lane,
                            .count = static_cast<std::uint8_t>(count),
                            .operands = {a, b, kNoValue}},
                           lane);
    };
    const Value even = pick(VectorOp::even_lanes);
    return builder_.emit(VectorOp::add, even, pick(VectorOp::odd_lanes));
  }

  /// Sums the lanes of several neighbouring points at once, into the first lanes of one vector.
  void gather_sums(ValueId id, const Elements& points, const Value* totals) {
    const std::size_t axis = kernel_.gather_axis;
    const std::int64_t count = gathered_count(id);
    for (const Element point : points) {
      const std::int64_t first = tile_.coordinate(point, axis);
      if (first % count != 0) continue;
      const auto neighbour = [&](std::int64_t step) {
        const bool is_inside = first + step < tile_.piece(axis).count;
        return totals[is_inside ? point + static_cast<Element>(step) * tile_.unit(axis) : point];
      };
      Value sums = pair_sums(neighbour(0), neighbour(1), count);
      if (count == 4) {
        const bool has_more = first + 2 < tile_.piece(axis).count;
        const Value more = has_more ? pair_sums(neighbour(2), neighbour(3), count) : sums;
        sums = pair_sums(sums, more, count);
      }
      for (std::int64_t apart = lanes_ / count / 2; apart > 0; apart /= 2) {
        sums = builder_.emit(VectorOp::add, swap(sums, 16 * apart), sums);
      }
      values_.set(id, point - static_cast<Element>(first - first / count) * tile_.unit(axis), sums);
    }
  }

  const Kernel& kernel_;
  Code& code_;
  VectorBuilder builder_;
  Tile tile_;
  Evaluator values_;
  AxisSet reduced_;
  std::size_t parallel_axes_;
  std::int64_t lanes_;
  kernel::Plan plan_;
};

}  // namespace

void vectorize(const Kernel& kernel, Code& code) { Vectorizer(kernel, code).run(); }

}  // namespace jiffy::native
