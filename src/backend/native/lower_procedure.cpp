#include "backend/native/lower_procedure.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "backend/native/vector_builder.hpp"

namespace jiffy::native {
namespace {

using kernel::Procedure;
using kernel::ValueId;

class ProcedureLowerer {
 public:
  ProcedureLowerer(const Procedure& procedure, const schedule::Program& program,
                   std::span<const std::size_t> entries, Code& code)
      : body_(procedure.body),
        program_(program),
        entries_(entries),
        code_(code),
        builder_(code),
        values_(body_.size(), kNoValue),
        facts_(body_.size()) {
    code.vector_bytes = static_cast<std::size_t>(procedure.vector_bytes);
    code.cursor_count = code.argument_count = Code::kHostCursor + 1;
    code.rewritten_cursors = ~std::uint64_t{0};
    find_facts();
  }

  void run() {
    for (ValueId id = 0; id < body_.size(); ++id) {
      // A cursor is free once its last use has passed.
      for (; !cursors_.empty() && cursors_.begin()->first < id; cursors_.erase(cursors_.begin())) {
        free_cursors_.push_back(cursors_.begin()->second);
      }
      if (!facts_[id].is_folded) values_[id] = lower(id);
    }
    code_.mark_innermost_loops();
  }

 private:
  using Op = Procedure::Op;
  using Instruction = Procedure::Instruction;
  static constexpr ValueId kNone = Procedure::kNone;

  struct Facts {
    /// Its last use, or the end of a loop that uses it again and again.
    ValueId needed_until = 0;
    int uses = 0;
    /// Its one user does its work: a `locate` for a load, and a region for the negation of a guard.
    bool is_folded = false;
  };

  void find_facts() {
    std::vector<ValueId> ends(body_.size());
    std::vector<ValueId> open;
    for (ValueId id = 0; id < body_.size(); ++id) {
      if (body_[id].op == Op::begin) open.push_back(id);
      if (body_[id].op != Op::end) continue;
      ends[open.back()] = id;
      open.pop_back();
    }
    for (ValueId id = 0; id < body_.size(); ++id) {
      const Instruction& instruction = body_[id];
      facts_[id].needed_until = id;
      for (const ValueId input : instruction.inputs) {
        if (input == kNone) continue;
        const auto loop = std::ranges::find_if(
            open, [&](ValueId begin) { return begin > input && body_[begin].literal > 1; });
        Facts& facts = facts_[input];
        facts.needed_until = std::max(facts.needed_until, loop == open.end() ? id : ends[*loop]);
        ++facts.uses;
      }
      if (instruction.op == Op::begin) open.push_back(id);
      if (instruction.op == Op::end) open.pop_back();
    }
    ValueId last_change = 0;
    for (ValueId id = 0; id < body_.size(); ++id) {
      const auto [first, second, third] = body_[id].inputs;
      if (body_[id].op == Op::locate) {
        if (body_[second].op != Op::load || facts_[second].uses > 1 || second < last_change)
          continue;
        facts_[second].is_folded = true;
        ValueId& until = facts_[body_[second].inputs[0]].needed_until;
        until = std::max(until, id);
      } else if (body_[id].has_effects()) {
        last_change = id;
      }
      if (body_[id].op == Op::begin && body_[id].literal == 1 && first != kNone) {
        facts_[first].is_folded = body_[first].op == Op::map &&
                                  body_[first].fn == graph::Fn::bit_not && facts_[first].uses == 1;
      }
    }
  }

  Cursor new_cursor(ValueId id) {
    if (free_cursors_.empty()) free_cursors_.push_back(static_cast<Cursor>(code_.cursor_count++));
    const Cursor cursor = free_cursors_.back();
    cursors_.emplace(facts_[id].needed_until, cursor);
    free_cursors_.pop_back();
    return cursor;
  }

  Value value_of(ValueId id) const { return id == kNone ? kNoValue : values_[id]; }

  VectorInstruction transfer(const Instruction& instruction) const {
    return {.memory = instruction.dtype,
            .count = instruction.count,
            .cursor = values_[instruction.inputs[0]],
            .offset = instruction.offset,
            .stride = instruction.stride};
  }

  /// Gives a value, a cursor or nothing.
  Value lower(ValueId id) {
    const Instruction& instruction = body_[id];
    const auto [a, b, c] = instruction.inputs;
    const std::array inputs = {value_of(a), value_of(b), value_of(c)};
    const DType dtype = instruction.dtype;
    const Bits literal = instruction.literal;
    switch (instruction.op) {
      case Op::constant:
        if (instruction.stride == 0) return builder_.constant(dtype, literal);
        return builder_.constant(lane_of(dtype), literal, instruction.stride);
      case Op::load: return builder_.load(transfer(instruction));
      case Op::map: {
        const ValueId last = instruction.inputs[graph::traits(instruction.fn).arity - 1];
        return builder_.apply(instruction.fn, body_[last].dtype, dtype, inputs, instruction.count);
      }
      case Op::patch: return builder_.patch(instruction.fn, dtype, inputs, instruction.count);
      case Op::permute: return builder_.permute(dtype, inputs[0], literal);
      case Op::blend: return builder_.blend(dtype, literal, inputs[0], inputs[1]);
      case Op::variable: return builder_.copy_of(dtype, inputs[0]);
      case Op::assign: assignments_.push_back(id); break;
      case Op::slot: return point(id, VectorOp::fetch, Code::kSlotsCursor, slot_offset(literal));
      case Op::walk: {
        const Cursor cursor = point(id, VectorOp::point, inputs[0], instruction.offset);
        walks_.push_back(id);
        return cursor;
      }
      case Op::locate: return locate(id);
      case Op::store: builder_.store(transfer(instruction), inputs[1]); break;
      case Op::publish:
        append({.op = VectorOp::publish,
                .cursor = inputs[0],
                .base = Code::kSlotsCursor,
                .offset = instruction.offset,
                .stride = slot_offset(literal)});
        break;
      case Op::launch: launch(std::get<schedule::Launch>(program_.steps[instruction.step])); break;
      case Op::delegate:
        append({.op = VectorOp::delegate,
                .cursor = Code::kHostCursor,
                .offset = static_cast<std::int64_t>(instruction.step)});
        break;
      case Op::poll: append({.op = VectorOp::poll, .cursor = Code::kHostCursor}); break;
      case Op::begin: begin(instruction); break;
      case Op::end: end(id); break;
    }
    return kNoValue;
  }

  static std::int64_t slot_offset(Bits slot) {
    return static_cast<std::int64_t>(slot * sizeof(void*));
  }

  void append(const VectorInstruction& instruction) { code_.instructions.push_back(instruction); }

  Cursor point(ValueId id, VectorOp op, Cursor base, std::int64_t offset) {
    const Cursor cursor = new_cursor(id);
    append({.op = op, .cursor = cursor, .base = base, .offset = offset});
    return cursor;
  }

  Cursor locate(ValueId id) {
    const Instruction& instruction = body_[id];
    const ValueId index = instruction.inputs[1];
    IndexCheck check{from_bits<std::int64_t>(instruction.literal), instruction.offset,
                     static_cast<std::int64_t>(instruction.step)};
    if (facts_[index].is_folded) {
      check.cursor = values_[body_[index].inputs[0]];
      check.offset = body_[index].offset;
    }
    const Cursor cursor = new_cursor(id);
    append({.op = VectorOp::locate,
            .cursor = cursor,
            .base = values_[instruction.inputs[0]],
            .operands = {values_[index], kNoValue, kNoValue},
            .offset = std::ssize(code_.checks),
            .stride = instruction.stride});
    code_.checks.push_back(check);
    return cursor;
  }

  void launch(const schedule::Launch& step) {
    KernelCall call{entries_[step.kernel],
                    static_cast<std::int64_t>(step.first_argument * sizeof(schedule::Address)),
                    step.copied_bytes,
                    {Code::kSlotsCursor, Code::kHostCursor}};
    for (const auto& [until, cursor] : cursors_) call.live_cursors.push_back(cursor);
    append({.op = VectorOp::launch,
            .cursor = Code::kHostCursor,
            .base = Code::kSlotsCursor,
            .offset = std::ssize(code_.calls)});
    code_.calls.push_back(std::move(call));
  }

  void begin(const Instruction& instruction) {
    ValueId guard = instruction.inputs[0];
    VectorLoop loop{.trips = from_bits<std::int64_t>(instruction.literal),
                    .begin = code_.instructions.size()};
    if (guard != kNone && facts_[guard].is_folded) {
      guard = body_[guard].inputs[0];
      loop.is_negated = true;
    }
    for (const ValueId walk : walks_) loop.advances.push_back({values_[walk], body_[walk].stride});
    walks_.clear();
    open_.push_back(std::ssize(code_.loops));
    append({.op = VectorOp::loop_begin,
            .operands = {value_of(guard), kNoValue, kNoValue},
            .offset = open_.back()});
    code_.loops.push_back(std::move(loop));
  }

  void end(ValueId id) {
    // The assignments take effect together, so what they overwrite is set aside first.
    SmallVector<Value, 32> variables;
    for (const ValueId each : assignments_) variables.push_back(values_[body_[each].inputs[0]]);
    std::ranges::sort(variables);
    const auto kept = [&](ValueId source) {
      const Value value = value_of(source);
      return std::ranges::binary_search(variables, value)
                 ? builder_.copy_of(body_[source].dtype, value)
                 : value;
    };
    const Value guard = kept(body_[id].inputs[0]);
    SmallVector<Value, 32> sources;
    for (const ValueId each : assignments_) sources.push_back(kept(body_[each].inputs[1]));
    for (std::size_t at = 0; const ValueId each : std::exchange(assignments_, {})) {
      const ValueId variable = body_[each].inputs[0];
      builder_.assign(values_[variable], builder_.copy_of(body_[variable].dtype, sources[at++]));
    }
    code_.loops[static_cast<std::size_t>(open_.back())].end = code_.instructions.size();
    append({.op = VectorOp::loop_end,
            .operands = {guard, kNoValue, kNoValue},
            .offset = open_.back()});
    open_.pop_back();
  }

  const std::vector<Instruction>& body_;
  const schedule::Program& program_;
  std::span<const std::size_t> entries_;
  Code& code_;
  VectorBuilder builder_;
  /// For each instruction: its Value, or its Cursor.
  std::vector<Value> values_;
  std::vector<Facts> facts_;
  /// Those in use, by how long they are needed.
  std::multimap<ValueId, Cursor> cursors_;
  std::vector<Cursor> free_cursors_;
  /// These wait for the next `begin`, and the next `end`.
  std::vector<ValueId> walks_;
  std::vector<ValueId> assignments_;
  /// Places among the code's loops.
  std::vector<std::int64_t> open_;
};

}  // namespace

void lower_procedure(const Procedure& procedure, const schedule::Program& program,
                     std::span<const std::size_t> entries, Code& code) {
  ProcedureLowerer(procedure, program, entries, code).run();
}

}  // namespace jiffy::native
