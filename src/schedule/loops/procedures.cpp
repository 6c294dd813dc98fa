#include "schedule/loops/procedures.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "kernel/expand.hpp"
#include "schedule/loops/cells.hpp"
#include "schedule/loops/interleave.hpp"
#include "schedule/loops/unroll.hpp"

namespace jiffy::schedule {
namespace {

using kernel::Procedure;
using kernel::ValueId;

/// In a loop, a shuffle of up to this many elements has no loop of its own.
constexpr std::int64_t kShortShuffle = 8;
constexpr std::int64_t kShuffledPerTurn = 4;
/// Outside one, a shorter one than this does not repay its code.
constexpr std::int64_t kLongShuffle = 128;

/// So many small steps take under a millisecond.
constexpr std::int64_t kBriefSteps = 1 << 14;

bool is_the_runners(const Loop& loop) { return loop.parallel && !loop.is_by_threads; }

/// What is known of a program's memory, for all its procedures.
struct Survey {
  explicit Survey(const Program& program) : is_located(program.slot_count) {
    for (std::size_t step = 0; step < program.steps.size(); ++step) {
      if (const auto* locate = std::get_if<Locate>(&program.steps[step]))
        is_located[locate->slot] = true;
      for (const Use& use : program.uses[step]) {
        if (use.buffer >= spans.size()) spans.resize(use.buffer + 1, {program.steps.size(), 0});
        auto& [first, last] = spans[use.buffer];
        const bool is_temporary = use.buffer >= program.first_temporary;
        first = is_temporary ? std::min(first, step) : 0;
        last = is_temporary ? step : program.steps.size();
      }
    }
  }

  /// By slot.
  std::vector<bool> is_located;
  /// By buffer: its first step and its last.
  std::vector<std::pair<std::size_t, std::size_t>> spans;
};

/// Which of its uses a step may write to.
class WrittenUses {
 public:
  WrittenUses(const Program& program, const Step& step) {
    if (const auto* launch = std::get_if<Launch>(&step)) {
      for (const kernel::Instruction& each : program.kernels[launch->kernel].body) {
        if (each.kind == kernel::Kind::store) some_ |= axis_bit(each.literal);
      }
    } else if (const auto* shuffle = std::get_if<Shuffle>(&step)) {
      some_ = axis_bit(shuffle->combine ? 0 : 1);
    } else if (const auto* observe = std::get_if<Observe>(&step)) {
      all_from_ = observe->arrays.size() - observe->results;
    } else if (std::holds_alternative<Loop>(step)) {
      some_ = axis_bit(0);
    } else if (std::holds_alternative<Sort>(step)) {
      all_from_ = 0;
    }
  }

  bool has(std::size_t use) const {
    return use >= all_from_ || (some_ != 0 && has_axis(some_, use));
  }

 private:
  AxisSet some_ = 0;
  /// A routine may have more arrays than a set has room for.
  std::size_t all_from_ = SIZE_MAX;
};

/// Whether a procedure does the step itself, and reaches this one of its uses at a fixed place.
bool reaches_directly(const Program& program, const Step& step, std::size_t use) {
  if (const auto* launch = std::get_if<Launch>(&step))
    return launch->is_inlined &&
           !has_axis(program.kernels[launch->kernel].gathered_accesses(), use);
  if (const auto* loop = std::get_if<Loop>(&step)) return !is_the_runners(*loop);
  if (const auto* shuffle = std::get_if<Shuffle>(&step))
    return use > 0 && shuffle->count <= kShortShuffle;
  return std::holds_alternative<Locate>(step) && use > 0;
}

std::unordered_map<std::size_t, BufferUses> find_uses(const Program& program, const Survey& survey,
                                                      std::size_t first, bool is_outermost) {
  const std::size_t last = last_step_of(program, first);
  std::unordered_map<std::size_t, BufferUses> found;
  std::size_t delegated_until = 0;
  for (std::size_t at = first; at <= last; ++at) {
    const Step& step = program.steps[at];
    if (const auto* loop = std::get_if<Loop>(&step); loop != nullptr && is_the_runners(*loop)) {
      delegated_until = std::max(delegated_until, at + loop->length + 1);
    }
    const WrittenUses written(program, step);
    for (std::size_t position = 0; const auto& [address, buffer] : program.uses[at]) {
      BufferUses& uses = found[buffer];
      std::tie(uses.first, uses.last) = survey.spans[buffer];
      uses.ends_with_procedure = uses.last <= last && (is_outermost || uses.first >= first);
      uses.needs_memory = uses.needs_memory || at < delegated_until ||
                          survey.is_located[address.slot] ||
                          !reaches_directly(program, step, position);
      if (written.has(position)) uses.writes.push_back(at);
      ++position;
    }
  }
  return found;
}

class ProcedureWriter {
 public:
  ProcedureWriter(const Program& program, std::unordered_map<std::size_t, BufferUses> uses,
                  const Target& target)
      : program_(program),
        math_(target.math),
        builder_(target.procedure_bytes()),
        cells_(program, std::move(uses), builder_) {}

  std::vector<Procedure::Instruction> run(std::size_t step) && {
    write_step(step);
    cells_.finish();
    return std::move(builder_).finish();
  }

 private:
  using Op = Procedure::Op;
  static constexpr ValueId kNone = Procedure::kNone;

  Place place_of(const Use& use) {
    const auto [slot, offset] = use.address;
    if (const auto known = located_.find(slot); known != located_.end())
      return known->second + offset;
    return {use.buffer, builder_.pure({.op = Op::slot, .literal = slot}), offset};
  }

  void write_step(std::size_t at) {
    const Step& step = program_.steps[at];
    if (const auto* launch = std::get_if<Launch>(&step); launch != nullptr && launch->is_inlined) {
      write_kernel(at, launch->kernel);
    } else if (const auto* locate = std::get_if<Locate>(&step)) {
      write_locate(at, *locate);
    } else if (const auto* shuffle = std::get_if<Shuffle>(&step)) {
      write_shuffle(at, *shuffle);
    } else if (const auto* loop = std::get_if<Loop>(&step);
               loop != nullptr && !is_the_runners(*loop)) {
      write_loop(at, *loop);
    } else {
      write_call(at, launch == nullptr ? Op::delegate : Op::launch);
    }
  }

  void write_kernel(std::size_t at, std::size_t which) {
    SmallVector<Place, 8> places;
    for (const Use& use : program_.uses[at]) places.push_back(place_of(use));
    const kernel::Kernel& kernel = program_.kernels[which];
    const auto [expanded, is_new] = expanded_.try_emplace(which);
    if (is_new) expanded->second = kernel::expand(kernel, math_);
    unroll(kernel, expanded->second, math_, places, cells_, builder_);
  }

  void write_call(std::size_t first, Op op) {
    for (std::size_t at = first; at <= last_step_of(program_, first); ++at) {
      const WrittenUses written(program_, program_.steps[at]);
      for (std::size_t position = 0; const auto& [address, buffer] : program_.uses[at]) {
        if (const auto known = located_.find(address.slot); known != located_.end()) {
          builder_.effect({.op = Op::publish,
                           .inputs = {known->second.pointer, kNone, kNone},
                           .literal = address.slot,
                           .offset = known->second.offset});
        }
        if (written.has(position++)) cells_.forget(buffer);
      }
    }
    builder_.effect({.op = op, .step = first});
  }

  /// `base[index]`, once the index is checked.
  Place indexed(std::size_t step, const Place& base, std::int64_t stride, const Place& index_place,
                const graph::Check& check) {
    const ValueId index = cells_.load({index_place});
    const Bits limit = to_bits(check.limit());
    if (builder_[index].op == Op::constant && builder_[index].literal < limit) {
      return base + from_bits<std::int64_t>(builder_[index].literal) * stride;
    }
    const ValueId pointer = builder_.effect({.op = Op::locate,
                                             .inputs = {base.pointer, index, kNone},
                                             .literal = limit,
                                             .offset = check.wraps ? check.extent : 0,
                                             .stride = stride,
                                             .step = step});
    return stride == 0 ? base : Place{base.buffer, pointer, base.offset};
  }

  /// A place that moves on by `stride` with each turn of the innermost region.
  Place walking(const Place& first, std::int64_t stride) {
    if (stride == 0) return first;
    return {first.buffer, builder_.walk(builder_.depth(), first.pointer, first.offset, stride), 0};
  }

  void write_locate(std::size_t at, const Locate& locate) {
    const Place base = place_of(program_.uses[at][0]);
    if (!locate.is_by_turn || loop_->parallel ||
        builder_.depth_of(base.pointer) == builder_.depth()) {
      const Place index = place_of(program_.uses[at][1]);
      located_[locate.slot] =
          indexed(at, base, locate.stride, index,
                  locate.is_by_turn ? graph::Check{Procedure::kUnchecked} : locate.check);
    } else if (loop_->reverse) {
      located_[locate.slot] = walking(base + (loop_->count - 1) * locate.stride, -locate.stride);
    } else {
      located_[locate.slot] = walking(base, locate.stride);
    }
  }

  void write_shuffle(std::size_t at, const Shuffle& shuffle) {
    const Place array = place_of(program_.uses[at][0]);
    const Place list = place_of(program_.uses[at][1]);
    const Place indices = place_of(program_.uses[at][2]);
    const auto move = [&](const Place& listed, const Place& index) {
      Run from{indexed(at, array, shuffle.array.stride, index, shuffle.check), shuffle.dtype};
      Run to{listed, shuffle.dtype};
      if (shuffle.combine) std::swap(from, to);
      ValueId value = cells_.load(from);
      if (shuffle.combine.value_or(graph::Fn::copy) != graph::Fn::copy) {
        value = builder_.map(*shuffle.combine, shuffle.dtype, 1, value, cells_.load(to));
      }
      cells_.store(to, value);
    };
    const auto move_some = [&](const Place& listed, const Place& index, std::int64_t count) {
      for (std::int64_t n = 0; n < count; ++n)
        move(listed + n * shuffle.list.stride, index + n * shuffle.indices.stride);
    };
    const std::int64_t turns =
        shuffle.count <= kShortShuffle ? 0 : shuffle.count / kShuffledPerTurn;
    if (turns > 0) {
      cells_.begin(at, at, turns, kNone);
      const Place listed = walking(list, kShuffledPerTurn * shuffle.list.stride);
      move_some(listed, walking(indices, kShuffledPerTurn * shuffle.indices.stride),
                kShuffledPerTurn);
      cells_.end(kNone);
    }
    const std::int64_t done = turns * kShuffledPerTurn;
    move_some(list + done * shuffle.list.stride, indices + done * shuffle.indices.stride,
              shuffle.count - done);
  }

  /// Whether a loop takes too little time to look for an interrupt in.
  bool is_brief(std::size_t first) const {
    const auto& loop = std::get<Loop>(program_.steps[first]);
    const auto is_quick = [](const Step& step) {
      const auto* launch = std::get_if<Launch>(&step);
      return launch != nullptr ? launch->is_inlined
                               : std::holds_alternative<Locate>(step) ||
                                     (std::holds_alternative<Shuffle>(step) &&
                                      std::get<Shuffle>(step).count <= kShortShuffle);
    };
    return loop.count <= kBriefSteps / static_cast<std::int64_t>(loop.length + 1) &&
           std::ranges::all_of(std::span(program_.steps).subspan(first + 1, loop.length), is_quick);
  }

  void write_loop(std::size_t first, const Loop& loop) {
    const auto guard = [&] {
      return loop.guard ? cells_.load({place_of(program_.uses[first][1]), bool_}) : kNone;
    };
    const bool repeats = loop.count > 1 && !loop.parallel;
    const Loop* outer = std::exchange(loop_, &loop);
    ValueId turn = loop.parallel
                       ? builder_.pure({.op = Op::turn})
                       : builder_.constant(int64, to_bits(loop.reverse ? loop.count - 1 : 0));
    cells_.begin(first, first + loop.length, loop.parallel ? 1 : loop.count, guard());
    if (repeats) {
      if (loop.interruptible && !is_brief(first)) builder_.effect({.op = Op::poll});
      turn = builder_.variable(builder_.depth(), turn, 1);
    }
    cells_.store({place_of(program_.uses[first][0])}, turn);
    for (std::size_t at = first + 1; at <= first + loop.length;
         at = last_step_of(program_, at) + 1) {
      write_step(at);
    }
    if (repeats) {
      const ValueId step = builder_.constant(int64, loop.reverse ? ~Bits{0} : 1);
      builder_.assign(turn, builder_.map(graph::Fn::add, int64, 1, turn, step));
    }
    cells_.end(repeats ? guard() : kNone);
    loop_ = outer;
  }

  const Program& program_;
  kernel::Math math_;
  ProcedureBuilder builder_;
  Cells cells_;
  /// By slot, for the `Locate` steps so far.
  std::unordered_map<std::size_t, Place> located_;
  /// By the kernel's number.
  std::unordered_map<std::size_t, kernel::Kernel> expanded_;
  /// The innermost one.
  const Loop* loop_ = nullptr;
};

bool deserves_procedure(const Step& step, const Target& target) {
  const auto* loop = std::get_if<Loop>(&step);
  if (target.gpu != nullptr) return loop != nullptr && loop->is_by_threads;
  if (loop != nullptr) return !loop->parallel && (loop->count > 1 || !target.has_runner);
  const auto* shuffle = std::get_if<Shuffle>(&step);
  return shuffle != nullptr && (shuffle->count >= kLongShuffle || !target.has_runner);
}

}  // namespace

std::vector<Procedure> write_procedures(const Program& program, const Target& target) {
  const Target& own = target.gpu == nullptr ? target : kGpuThread;
  if (own.procedures == Procedures::none) return {};
  std::vector<Procedure> procedures;
  std::optional<Survey> survey;
  std::size_t covered_until = 0;
  std::size_t repeated_until = 0;
  // The open parallel loop's end, and what to resume after it. They do not nest.
  std::pair<std::size_t, std::size_t> parallel;
  for (std::size_t at = 0; at < program.steps.size(); ++at) {
    if (at == parallel.first) covered_until = parallel.second;
    const std::size_t end = last_step_of(program, at) + 1;
    const auto* loop = std::get_if<Loop>(&program.steps[at]);
    if (loop != nullptr && is_the_runners(*loop)) {
      parallel = {end, std::exchange(covered_until, 0)};
    } else if (at >= covered_until && deserves_procedure(program.steps[at], target)) {
      if (!survey) survey.emplace(program);
      ProcedureWriter writer(program, find_uses(program, *survey, at, at >= repeated_until), own);
      procedures.push_back({at, own.procedure_bytes(), std::move(writer).run(at)});
      if (own.procedures == Procedures::of_vectors) interleave(procedures.back(), target);
      covered_until = end;
    }
    if (loop != nullptr && loop->count > 1) repeated_until = std::max(repeated_until, end);
  }
  return procedures;
}

}  // namespace jiffy::schedule
