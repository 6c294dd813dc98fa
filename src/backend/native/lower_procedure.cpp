#include "backend/native/lower_procedure.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backend/native/banks.hpp"
#include "backend/native/vector_builder.hpp"
#include "backend/native/word_builder.hpp"
#include "base/fail.hpp"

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
        vectors_(code),
        words_(code),
        banks_(choose_banks(procedure)),
        forms_(body_.size()) {
    code.vector_bytes = static_cast<std::size_t>(procedure.vector_bytes);
    code.cursor_count = code.argument_count = Code::kHostCursor + 1;
    code.rewritten_cursors = ~std::uint64_t{0};
  }

  void run() {
    for (ValueId id = 0; id < body_.size(); ++id) {
      const Banks& banks = banks_[id];
      if (banks.is_folded) continue;
      banks.is_word ? lower_to_word(id) : lower(id);
      // Any other value is moved here, where that serves all its uses.
      if (body_[id].op == Op::variable) continue;
      if (banks.is_used_as_vector) vector_of(id);
      if (banks.is_used_as_word && !banks.is_word) word_of(id);
    }
    code_.mark_innermost_loops();
    code_.share_cursors();
  }

 private:
  using Op = Procedure::Op;
  using Instruction = Procedure::Instruction;
  static constexpr ValueId kNone = Procedure::kNone;

  /// What stands for one of the procedure's values. A comparison of words is made where it is used.
  struct Forms {
    Value vector = kNoValue;
    std::optional<Word> word = {};
    std::optional<Condition> condition = {};
  };

  void append(const VectorInstruction& instruction) { code_.instructions.push_back(instruction); }

  Cursor cursor_of(ValueId id) const { return forms_[id].word.value().cursor; }

  Word word_of(ValueId id) {
    Forms& forms = forms_[id];
    if (forms.word) return *forms.word;
    if (forms.condition)
      return words_.choose(*forms.condition, WordBuilder::number(1), WordBuilder::number(0));
    const DType dtype = body_[id].dtype;
    Word word{words_.new_cursor()};
    append({.op = VectorOp::to_word,
            .lane = vectors_.lane(forms.vector),
            .cursor = word.cursor,
            .operands = {forms.vector, kNoValue, kNoValue}});
    word = dtype == bool_ ? words_.emit(WordOp::bit_and, word, WordBuilder::number(1))
                          : words_.wrap(word, dtype);
    if (body_[id].op == Op::variable) moved_.push_back(id);
    return forms.word.emplace(word);
  }

  Condition condition_of(ValueId id) {
    if (const std::optional<Condition>& known = forms_[id].condition) return *known;
    return {Relation::not_equal, word_of(id), WordBuilder::number(0)};
  }

  Value vector_of(ValueId id) {
    if (id == kNone) return kNoValue;
    if (forms_[id].vector != kNoValue) return forms_[id].vector;
    const Instruction& source = body_[id];
    if (source.op == Op::load) return forms_[id].vector = vectors_.load(transfer(source));
    const bool is_mask = source.dtype == bool_;
    Word word =
        is_mask ? words_.choose(condition_of(id), WordBuilder::number(-1), WordBuilder::number(0))
                : word_of(id);
    if (word.is_number()) word = words_.emit(WordOp::copy, word);
    if (source.op == Op::variable) moved_.push_back(id);
    const Lane lane = is_mask ? Lane::i64 : lane_of(source.dtype);
    return forms_[id].vector = vectors_.emit(
               {.op = VectorOp::from_word, .lane = lane, .cursor = word.cursor}, lane);
  }

  /// A variable may have changed since it was moved to the other registers.
  void forget_moved() {
    for (const ValueId id : std::exchange(moved_, {})) {
      if (banks_[id].is_word) {
        forms_[id].vector = kNoValue;
      } else {
        forms_[id].word.reset();
      }
    }
  }

  VectorInstruction transfer(const Instruction& instruction) const {
    return {.memory = instruction.dtype,
            .count = instruction.count,
            .cursor = cursor_of(instruction.inputs[0]),
            .offset = instruction.offset,
            .stride = instruction.stride};
  }

  DType operand_dtype(const Instruction& map) const {
    return body_[map.inputs[graph::traits(map.fn).arity - 1]].dtype;
  }

  void lower_to_word(ValueId id) {
    const Instruction& instruction = body_[id];
    const auto [a, b, c] = instruction.inputs;
    const graph::Fn fn = instruction.fn;
    Forms& forms = forms_[id];
    if (instruction.op == Op::variable) {
      forms.word = words_.emit(WordOp::copy, word_of(a));
    } else if (instruction.op == Op::load) {
      point(id, VectorOp::load_word, cursor_of(a), instruction.offset, instruction.dtype);
    } else if (fn == graph::Fn::bit_not && instruction.dtype == bool_) {
      forms.condition = condition_of(a).negated();
    } else if (fn == graph::Fn::select) {
      forms.word = words_.choose(condition_of(a), word_of(b), word_of(c));
    } else if (graph::is_comparison(fn)) {
      forms.condition =
          WordBuilder::compare(fn, operand_dtype(instruction), word_of(a), word_of(b));
    } else {
      forms.word = words_.apply(fn, operand_dtype(instruction), instruction.dtype, word_of(a),
                                b == kNone ? Word{} : word_of(b));
    }
  }

  void lower(ValueId id) {
    const Instruction& instruction = body_[id];
    const auto [a, b, c] = instruction.inputs;
    const auto inputs = [&] {
      const auto& all = instruction.inputs;
      return std::array{vector_of(all[0]), vector_of(all[1]), vector_of(all[2])};
    };
    const DType dtype = instruction.dtype;
    const Bits literal = instruction.literal;
    Value& value = forms_[id].vector;
    switch (instruction.op) {
      case Op::constant: constant(id); break;
      case Op::turn: fail_internally("the runner takes a parallel loop", __FILE__, __LINE__);
      case Op::load: value = vectors_.load(transfer(instruction)); break;
      case Op::gather: value = vectors_.gather(transfer(instruction), vector_of(b)); break;
      case Op::map:
        value = vectors_.apply(instruction.fn, operand_dtype(instruction), dtype, inputs(),
                               instruction.count);
        break;
      case Op::patch:
        value = vectors_.patch(instruction.fn, dtype, inputs(), instruction.count);
        break;
      case Op::permute: value = vectors_.permute(dtype, vector_of(a), literal); break;
      case Op::blend: value = vectors_.blend(dtype, literal, vector_of(a), vector_of(b)); break;
      case Op::variable: value = vectors_.copy_of(dtype, vector_of(a)); break;
      case Op::assign: assignments_.push_back(id); break;
      case Op::slot: point(id, VectorOp::fetch, Code::kSlotsCursor, slot_offset(literal)); break;
      case Op::walk:
        point(id, VectorOp::point, cursor_of(a), instruction.offset);
        walks_.push_back(id);
        break;
      case Op::locate: locate(id); break;
      case Op::store: store(instruction); break;
      case Op::publish:
        append({.op = VectorOp::publish,
                .cursor = cursor_of(a),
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
      case Op::end: end(instruction); break;
    }
  }

  void constant(ValueId id) {
    const Instruction& number = body_[id];
    if (banks_[id].is_used_as_word) {
      forms_[id].word =
          WordBuilder::number(from_bits<std::int64_t>(load_bits(&number.literal, number.dtype)));
    }
    if (!banks_[id].is_used_as_vector) return;
    forms_[id].vector = number.stride == 0 ? vectors_.constant(number.dtype, number.literal)
                                           : vectors_.constant(lane_of(number.dtype),
                                                               number.literal, number.stride);
  }

  static std::int64_t slot_offset(Bits slot) {
    return static_cast<std::int64_t>(slot * sizeof(void*));
  }

  void point(ValueId id, VectorOp op, Cursor base, std::int64_t offset, DType dtype = int64) {
    const Cursor cursor = forms_[id].word.emplace(words_.new_cursor()).cursor;
    append({.op = op, .memory = dtype, .cursor = cursor, .base = base, .offset = offset});
  }

  void locate(ValueId id) {
    const Instruction& instruction = body_[id];
    code_.checks.push_back({word_of(instruction.inputs[1]),
                            from_bits<std::int64_t>(instruction.literal), instruction.offset,
                            static_cast<std::int64_t>(instruction.step)});
    point(id, VectorOp::locate, cursor_of(instruction.inputs[0]), std::ssize(code_.checks) - 1);
    code_.instructions.back().stride = instruction.stride;
  }

  void store(const Instruction& instruction) {
    const ValueId value = instruction.inputs[1];
    if (instruction.count > 1 || !banks_[value].is_word) {
      vectors_.store(transfer(instruction), vector_of(value));
      return;
    }
    Word word = word_of(value);
    if (word.is_number()) word = words_.emit(WordOp::copy, word);
    append({.op = VectorOp::store_word,
            .memory = instruction.dtype,
            .cursor = word.cursor,
            .base = cursor_of(instruction.inputs[0]),
            .offset = instruction.offset});
  }

  void launch(const schedule::Launch& step) {
    append({.op = VectorOp::launch,
            .cursor = Code::kHostCursor,
            .base = Code::kSlotsCursor,
            .offset = std::ssize(code_.calls)});
    code_.calls.push_back(
        {entries_[step.kernel],
         static_cast<std::int64_t>(step.first_argument * sizeof(schedule::Address)),
         step.copied_bytes});
  }

  void begin(const Instruction& instruction) {
    ValueId guard = instruction.inputs[0];
    VectorLoop loop{.trips = from_bits<std::int64_t>(instruction.literal)};
    if (guard != kNone && banks_[guard].is_word) {
      loop.starts_if = condition_of(std::exchange(guard, kNone));
    } else if (guard != kNone && banks_[guard].is_folded) {
      guard = body_[guard].inputs[0];
      loop.is_negated = true;
    }
    const Value mask = vector_of(guard);
    for (const ValueId walk : walks_)
      loop.advances.push_back({cursor_of(walk), body_[walk].stride});
    walks_.clear();
    forget_moved();
    loop.begin = code_.instructions.size();
    open_.push_back(code_.loops.size());
    append({.op = VectorOp::loop_begin,
            .operands = {mask, kNoValue, kNoValue},
            .offset = std::ssize(code_.loops)});
    code_.loops.push_back(std::move(loop));
  }

  void end(const Instruction& instruction) {
    // The assignments take effect together, so what they overwrite is set aside first.
    SmallVector<Value, 32> variables;
    SmallVector<Cursor, 8> cursors;
    for (const ValueId each : assignments_) {
      const ValueId variable = body_[each].inputs[0];
      banks_[variable].is_word ? cursors.push_back(cursor_of(variable))
                               : variables.push_back(forms_[variable].vector);
    }
    std::ranges::sort(variables);
    std::ranges::sort(cursors);
    const auto kept_word = [&](Word word) {
      return std::ranges::binary_search(cursors, word.cursor) ? words_.emit(WordOp::copy, word)
                                                              : word;
    };
    const auto kept_vector = [&](ValueId source) {
      const Value value = vector_of(source);
      return std::ranges::binary_search(variables, value)
                 ? vectors_.copy_of(body_[source].dtype, value)
                 : value;
    };

    ValueId guard = instruction.inputs[0];
    if (guard != kNone && banks_[guard].is_word) {
      const Condition condition = condition_of(std::exchange(guard, kNone));
      code_.loops[open_.back()].goes_on_if = {condition.relation, kept_word(condition.a),
                                              kept_word(condition.b)};
    }
    const Value mask = kept_vector(guard);
    std::vector<Forms> sources;
    for (const ValueId each : assignments_) {
      const auto [variable, next, unused] = body_[each].inputs;
      sources.push_back(banks_[variable].is_word ? Forms{.word = kept_word(word_of(next))}
                                                 : Forms{.vector = kept_vector(next)});
    }
    for (std::size_t at = 0; const ValueId each : std::exchange(assignments_, {})) {
      const ValueId variable = body_[each].inputs[0];
      const Forms& source = sources[at++];
      source.word ? words_.assign(cursor_of(variable), *source.word)
                  : vectors_.assign(forms_[variable].vector,
                                    vectors_.copy_of(body_[variable].dtype, source.vector));
    }
    forget_moved();
    code_.loops[open_.back()].end = code_.instructions.size();
    append({.op = VectorOp::loop_end,
            .operands = {mask, kNoValue, kNoValue},
            .offset = static_cast<std::int64_t>(open_.back())});
    open_.pop_back();
  }

  const std::vector<Instruction>& body_;
  const schedule::Program& program_;
  std::span<const std::size_t> entries_;
  Code& code_;
  VectorBuilder vectors_;
  WordBuilder words_;
  std::vector<Banks> banks_;
  std::vector<Forms> forms_;
  /// The variables that have a second form.
  std::vector<ValueId> moved_;
  /// These wait for the next `begin`, and the next `end`.
  std::vector<ValueId> walks_;
  std::vector<ValueId> assignments_;
  /// Places among the code's loops.
  std::vector<std::size_t> open_;
};

}  // namespace

void lower_procedure(const Procedure& procedure, const schedule::Program& program,
                     std::span<const std::size_t> entries, Code& code) {
  ProcedureLowerer(procedure, program, entries, code).run();
}

}  // namespace jiffy::native
