#include "backend/native/banks.hpp"

#include <algorithm>

#include "backend/native/word_builder.hpp"

namespace jiffy::native {
namespace {

using kernel::Procedure;
using kernel::ValueId;
using ProcedureBody = std::span<const Procedure::Instruction>;

std::span<const ValueId> inputs_of(const Procedure::Instruction& instruction) {
  return {instruction.inputs.begin(), std::ranges::find(instruction.inputs, Procedure::kNone)};
}

bool is_quotient(const Procedure::Instruction& each) {
  return each.op == Procedure::Op::map &&
         (each.fn == graph::Fn::floor_divide || each.fn == graph::Fn::remainder);
}

bool can_be_word(ProcedureBody body, const Procedure::Instruction& each) {
  if (each.count != 1) return false;
  if (each.op == Procedure::Op::variable) return is_integer(each.dtype);
  if (each.op == Procedure::Op::load) return is_integer(each.dtype) || each.dtype == bool_;
  const std::span<const ValueId> inputs = inputs_of(each);
  const auto is_scalar = [&](ValueId id) { return body[id].count == 1; };
  if (each.op != Procedure::Op::map || !std::ranges::all_of(inputs, is_scalar)) return false;
  const Procedure::Instruction& last = body[inputs.back()];
  const auto constant =
      last.op == Procedure::Op::constant ? std::optional(last.literal) : std::nullopt;
  return WordBuilder::builds(each.fn, last.dtype, each.dtype, constant);
}

/// By value: whether it could be a word, and comes from one.
std::vector<bool> find_sourced(ProcedureBody body) {
  std::vector<bool> is_sourced(body.size());
  for (ValueId id = 0; id < body.size(); ++id) {
    const Procedure::Instruction& each = body[id];
    is_sourced[id] =
        can_be_word(body, each) &&
        (each.op != Procedure::Op::map || is_quotient(each) ||
         std::ranges::any_of(inputs_of(each), [&](ValueId input) { return is_sourced[input]; }));
  }
  return is_sourced;
}

}  // namespace

std::vector<Banks> choose_banks(const Procedure& procedure) {
  using Op = Procedure::Op;
  const ProcedureBody body = procedure.body;
  const std::vector<bool> is_sourced = find_sourced(body);
  std::vector<Banks> banks(body.size());
  const auto use = [&](ValueId id, bool as_word) {
    (as_word ? banks[id].is_used_as_word : banks[id].is_used_as_vector) = true;
  };
  std::vector<int> uses(body.size());
  for (const Procedure::Instruction& each : body) {
    for (const ValueId input : inputs_of(each)) ++uses[input];
  }
  for (auto id = static_cast<ValueId>(body.size()); id-- > 0;) {
    const Procedure::Instruction& each = body[id];
    const auto [first, second, third] = each.inputs;
    Banks& own = banks[id];
    own.is_word =
        is_sourced[id] && (own.is_used_as_word || each.op == Op::variable || is_quotient(each));
    if (each.op == Op::assign) {
      use(second, is_sourced[first]);
    } else if (each.op == Op::store) {
      use(second, each.count == 1 && is_sourced[second]);
    } else if (each.op == Op::locate || each.op == Op::gather) {
      use(second, each.op == Op::locate);
    } else if (each.op == Op::begin || each.op == Op::end) {
      if (first == Procedure::kNone) continue;
      use(first, is_sourced[first]);
      banks[first].is_folded = each.op == Op::begin && each.literal == 1 && !is_sourced[first] &&
                               body[first].op == Op::map && body[first].fn == graph::Fn::bit_not &&
                               uses[first] == 1;
    } else if (each.op != Op::load && each.op != Op::walk && each.op != Op::publish) {
      for (const ValueId input : inputs_of(each)) use(input, own.is_word);
    }
  }
  return banks;
}

}  // namespace jiffy::native
