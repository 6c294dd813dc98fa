// The gradient of a loop whose number of steps is known only once it has run. It is ordinary loops
// over arrays of a fixed size, so every back end runs it, and every transform goes through it.
//
// A *checkpoint* is the carries that a step began with. There are three places for them.
//
// - The *table* has W + 1 rows, where W is a power of two. The loop runs forward and puts step i in
//   row i mod (W + 1), if i is a multiple of a *stride*. When the table is full the stride doubles.
//   Nothing moves then: W + 1 is odd, so any W + 1 multiples of the stride have rows of their own,
//   and the new checkpoints overwrite just those that the longer stride skips.
// - The *window* has W steps in a row. The gradient takes the windows from the last to the first:
//   it runs the steps again from the nearest checkpoint, and then goes back through them. If the
//   stride stayed 1, the table is the only window, and nothing runs again.
// - The *stack* matters once the stride is longer than a window. The way to a window is then
//   halved, again and again, with a checkpoint at each halt. So n steps take time in n log n. When
//   the stack is full the rest of the way is run whole, which is slower and still right.
//
// A row of the table or the window also has the step's costly values, which are then not computed
// a third time.
//
// The forward loop computes all that the user's does, and `optimize/merge_loops` drops that one.
//
// Under `vmap`, lanes that stop at different steps would each need their own rows, and every step
// would choose between whole tables. So there the loop is *padded*: it goes on while any lane's
// guard holds, and each step is a branch on the lane's own. All lanes then share the counters.

#include <algorithm>
#include <bit>
#include <optional>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "tensor/loop.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"
#include "transform/batching/batch.hpp"
#include "transform/derivatives/gradient_uses.hpp"
#include "transform/derivatives/pullback_step.hpp"
#include "transform/replay.hpp"

namespace jiffy::detail {
namespace {

using Leaves = std::vector<Tensor>;
using LeafSpan = std::span<const Tensor>;

/// The steps in a window, for checkpoints of this size. A table is cleared however short the loop
/// turns out to be, so it has many rows only if that is quick, and if no other loop repeats it.
std::int64_t window_for(double bytes) {
  const auto rows_within = [&](double budget, int least, int most) {
    const double rows = std::clamp<double>(budget / std::max(bytes, 1.0), least, most);
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(rows)));
  };
  constexpr int kUsualRows = 32;
  const std::int64_t quick = rows_within(Trace::is_in_loop() ? 0 : 256 << 10, kUsualRows, 1024);
  return quick > kUsualRows ? quick : rows_within(64 << 20, 8, kUsualRows);
}

/// Not a plain number, whose arithmetic would be checked.
Tensor counter_at(std::int64_t value) { return make_literal(to_bits(value), {}, int64); }

Leaves read_row(LeafSpan arrays, const Tensor& row) {
  Leaves values;
  for (const Tensor& array : arrays) values.push_back(gather(array, row, {.wraps = false}));
  return values;
}

Leaves with_row(LeafSpan arrays, const Tensor& row, LeafSpan values) {
  Leaves written;
  for (const Tensor& array : arrays) {
    written.push_back(
        scatter(graph::Fn::copy, array, row, typed(values[written.size()]), {.wraps = false}));
  }
  return written;
}

/// Hands out a list of tensors from the front.
class LeafReader {
 public:
  explicit LeafReader(LeafSpan leaves) : rest_(leaves) {}

  LeafSpan take(std::size_t count) {
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }
  const Tensor& next() { return take(1)[0]; }
  LeafSpan rest() const { return rest_; }

 private:
  LeafSpan rest_;
};

Leaves repeat_guarded(const LeafFunction& step, LeafSpan carries) {
  return record_loop("grad", {.length = graph::Scan::kUnbounded, .guarded = true}, step, carries);
}

class BackwardWhile {
 public:
  BackwardWhile(Node& node, const StepPullback& pullback)
      : pullback_(pullback), body_(pullback.body), inputs_(pullback.inputs) {
    const std::optional<double> lanes = Trace::lanes_of(node);
    has_lanes_ = lanes.has_value();
    is_padded_ = has_lanes_ && !is_in_any_lane(body_, body_.outputs[0]);
    const std::vector<Use> uses = gradient_uses(node.primitive, pullback.carried, is_padded_);
    for (std::size_t at = 0; at < pullback.loop.carries; ++at) {
      const graph::NodeId id = body_.parameters()[at];
      if (uses[id] != Use::read || pullback.is_summed(at) || body_.bytes(id) == 0) continue;
      kept_.push_back(at);
      columns_.push_back(id);
    }
    // A checkpoint holds whole carries, so no part of one is worth keeping.
    for (graph::NodeId id = 0; id < body_.size() && !is_padded_; ++id) {
      if (uses[id] == Use::none || !is_worth_keeping(body_, id, 0)) continue;
      costly_.push_back(body_.outputs.size());
      body_.outputs.push_back(id);
      columns_.push_back(id);
    }
    double bytes = 0;
    for (const graph::NodeId id : columns_) bytes += static_cast<double>(body_.bytes(id));
    window_ = window_for(bytes * lanes.value_or(1));
    stack_depth_ = std::min<std::int64_t>(window_ / 2, 32);
  }

  Leaves run() const {
    const Table table = run_forward();
    const auto step = [&](LeafSpan given) { return visit_window(table, given); };
    const Leaves first{shared(table.steps > 0), table.steps, counter_at(0),
                       zeros({stack_depth_ + 1}, int64)};
    const Leaves stack = blank_rows(stack_depth_ + 1, kept_.size());
    const Leaves last = repeat_guarded(step, joined(joined(first, stack), pullback_.last));
    return pullback_.by_input(LeafSpan(last).last(pullback_.last.size()));
  }

 private:
  struct Table {
    Tensor steps;
    Tensor stride;
    /// With one more row, for the steps that are not kept.
    Leaves rows;
  };

  /// Marks a guard as the same in all lanes, so that a further gradient does not pad its loop.
  Tensor shared(const Tensor& guard) const { return has_lanes_ ? in_any_lane(guard) : guard; }

  /// So many rows, of the first few columns.
  Leaves blank_rows(std::int64_t rows, std::size_t columns) const {
    Leaves arrays;
    for (const graph::NodeId id : std::span(columns_).first(columns)) {
      Shape shape{rows};
      shape.append(body_.shape(id));
      check_shape("grad", shape);
      arrays.push_back(make_literal(0, shape, body_.dtype(id)));
    }
    return arrays;
  }

  Leaves kept_of(LeafSpan carries) const {
    Leaves values;
    for (const std::size_t at : kept_) values.push_back(carries[at]);
    return values;
  }

  /// The body's arguments at a checkpoint. The carries that it lacks stay as they began.
  Leaves arguments_at(LeafSpan checkpoint) const {
    Leaves arguments = inputs_;
    for (std::size_t at = 0; at < kept_.size(); ++at) arguments[kept_[at]] = checkpoint[at];
    return arguments;
  }

  /// The next carries, and then the costly values.
  Leaves take_step(LeafSpan arguments) const {
    const LeafSpan invariants = arguments.subspan(pullback_.loop.carries);
    const auto step = [&](LeafSpan carries) {
      Leaves next = replay_quietly(body_, joined(carries, invariants));
      for (std::size_t at = 0; at < carries.size(); ++at)
        next[at] = weak_if(node_of(carries[at]).weak, next[at]);
      return next;
    };
    const LeafSpan carries = arguments.first(pullback_.loop.carries);
    if (!is_padded_) return step(carries);
    return record_loop("grad", {.length = 1, .guarded = true}, step, carries);
  }

  struct Stored {
    Leaves carries;
    Leaves rows;
  };

  /// Takes a step, and writes its row.
  Stored store_step(LeafSpan arguments, LeafSpan rows, const Tensor& row) const {
    // The carries are stored first, so that the step can overwrite them.
    const Leaves first = with_row(rows.first(kept_.size()), row, kept_of(arguments));
    Leaves next = take_step(arguments);
    const Leaves rest =
        with_row(rows.last(costly_.size()), row, LeafSpan(next).last(costly_.size()));
    next.resize(pullback_.loop.carries);
    return {std::move(next), joined(first, rest)};
  }

  Table run_forward() const {
    const std::size_t count = pullback_.loop.carries;
    const std::int64_t rows = window_ + 1;
    const auto with_guard = [&](LeafSpan carries) {
      return is_padded_ ? joined(Leaves{shared(carries[0])}, carries) : joined({}, carries);
    };
    const auto step = [&](LeafSpan given) {
      LeafReader reader(given.subspan(is_padded_ ? 1 : 0));
      const LeafSpan carries = reader.take(count);
      const Tensor& done = reader.next();
      const Tensor& stride = reader.next();
      const Tensor& own_row = reader.next();
      const Tensor& row = reader.next();
      const auto [next, table] =
          store_step(joined(carries, LeafSpan(inputs_).subspan(count)), reader.rest(), row);
      const Tensor steps = done + 1;
      const Tensor next_stride = where(steps == stride * rows, stride + stride, stride);
      const Tensor next_own = where(own_row == window_, 0, own_row + 1);
      const Tensor next_row = where((steps & (next_stride - 1)) == 0, next_own, rows);
      return joined(joined(with_guard(next), Leaves{steps, next_stride, next_own, next_row}),
                    table);
    };
    const Leaves counters{counter_at(0), counter_at(1), counter_at(0), counter_at(0)};
    const Leaves first = joined(with_guard(LeafSpan(inputs_).first(count)), counters);
    const Leaves last = repeat_guarded(step, joined(first, blank_rows(rows + 1, columns_.size())));
    LeafReader reader(LeafSpan(last).subspan(first.size() - counters.size()));
    const LeafSpan counted = reader.take(counters.size());
    return {counted[0], counted[1], joined({}, reader.rest())};
  }

  /// Goes back through the last window before `end`, or else gets halfway to it. The stack's first
  /// row is never in use, and `halts` says which step each of the others holds.
  Leaves visit_window(const Table& table, LeafSpan given) const {
    LeafReader reader(given.subspan(1));
    const Tensor& end = reader.next();
    const Tensor& depth = reader.next();
    const LeafSpan stack = reader.take(1 + kept_.size());
    const Leaves top = read_row(stack, depth);

    const Tensor start = (end - 1) & -window_;
    const Tensor is_stacked = depth > 0;
    const Tensor from = where(is_stacked, top[0], start & -table.stride);
    Leaves checkpoint = read_row(LeafSpan(table.rows).first(kept_.size()), from % (window_ + 1));
    for (std::size_t at = 0; at < checkpoint.size(); ++at)
      checkpoint[at] = where(is_stacked, top[at + 1], checkpoint[at]);

    const Tensor halts = (from < start) & (depth < stack_depth_);
    const Tensor halfway = from + ((((start - from) >> 1) + (window_ - 1)) & -window_);
    const Tensor stop = where(halts, halfway, where(table.stride == 1, from, end));
    const Leaves ran = run_again(stop - from, checkpoint, table.rows);
    const LeafSpan window = LeafSpan(ran).last(columns_.size());
    const Leaves pushed = with_row(stack, where(halts, depth + 1, 0),
                                   joined({&stop, 1}, LeafSpan(ran).first(kept_.size())));

    const Leaves cotangents = go_back(where(halts, 0, end - start), window, reader.rest());
    const Tensor next_end = where(halts, end, start);
    const Tensor next_depth =
        where(halts, depth + 1, where(is_stacked & (from == start), depth - 1, depth));
    return joined(joined(Leaves{shared(next_end > 0), next_end, next_depth}, pushed), cotangents);
  }

  /// The checkpoint so many steps later, and then the window, in which each step takes the next
  /// row, round and round.
  Leaves run_again(const Tensor& steps, LeafSpan checkpoint, LeafSpan window) const {
    const auto step = [&](LeafSpan given) {
      LeafReader reader(given.subspan(1));
      const Tensor& left = reader.next();
      const Tensor& row = reader.next();
      const LeafSpan now = reader.take(kept_.size());
      const auto [next, written] = store_step(arguments_at(now), reader.rest(), row);
      const Leaves counters{shared(left > 1), left - 1, (row + 1) & (window_ - 1)};
      return joined(joined(counters, kept_of(next)), written);
    };
    const Leaves counters{shared(steps > 0), steps, counter_at(0)};
    const Leaves last = repeat_guarded(step, joined(joined(counters, checkpoint), window));
    return joined({}, LeafSpan(last).subspan(counters.size()));
  }

  /// The cotangents before a window's first steps, given those after them. A window is short enough
  /// to make its own sums in a narrower dtype than the whole loop's.
  Leaves go_back(const Tensor& steps, LeafSpan window, LeafSpan after) const {
    Leaves first = joined({}, after);
    for (std::size_t at = 0; at < first.size(); ++at) {
      const DType dtype = pullback_.carried_dtype(pullback_.carried[at], window_);
      if (dtype != after[at].dtype()) first[at] = zeros(after[at].shape(), dtype);
    }
    const auto step = [&](LeafSpan given) {
      const Tensor& row = given[1];
      const Leaves values = read_row(window, row);
      const Leaves before = pullback_.apply(
          [&](LeafSpan arguments) { return take_step(arguments); }, arguments_at(values),
          {costly_, LeafSpan(values).last(costly_.size())}, given.subspan(2));
      return joined(Leaves{shared(row > 0), row - 1}, before);
    };
    Leaves before = repeat_guarded(step, joined(Leaves{shared(steps > 0), steps - 1}, first));
    before.erase(before.begin(), before.begin() + 2);
    const AuxiliaryScope auxiliary(true);
    for (std::size_t at = 0; at < before.size(); ++at) {
      if (before[at].dtype() != after[at].dtype()) before[at] = after[at] + before[at];
    }
    return before;
  }

  const StepPullback& pullback_;
  /// With the costly values as further outputs.
  graph::Graph body_;
  const Leaves& inputs_;
  bool has_lanes_;
  bool is_padded_;
  /// The carries that a checkpoint holds.
  std::vector<std::size_t> kept_;
  /// The positions of the costly values among the outputs.
  std::vector<std::size_t> costly_;
  /// What a row holds: the kept carries, and then the costly values.
  std::vector<graph::NodeId> columns_;
  std::int64_t window_;
  std::int64_t stack_depth_;
};

}  // namespace

std::vector<Tensor> pull_back_while(Node& node, const StepPullback& step) {
  return BackwardWhile(node, step).run();
}

}  // namespace jiffy::detail
