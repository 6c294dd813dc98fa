#include "backend/native/vector_code.hpp"

#include <algorithm>
#include <map>

namespace jiffy::native {
namespace {

/// Calls `visit` with each cursor that an instruction reads, and then with one that it may write.
template <class AnyCode, class Instruction, class Visit>
void for_each_cursor(AnyCode& code, Instruction& instruction, Visit visit) {
  const auto visit_words = [&](auto&... words) {
    ((words.is_number() ? void() : visit(words.cursor)), ...);
  };
  const VectorOp op = instruction.op;
  const auto at = static_cast<std::size_t>(instruction.offset);
  if (op == VectorOp::on_words) {
    auto& each = code.words[at];
    visit_words(each.a, each.b, each.condition.a, each.condition.b);
  } else if (op == VectorOp::locate) {
    visit_words(code.checks[at].index);
  } else if (op >= VectorOp::loop_begin) {
    auto& loop = code.loops[at];
    auto& guard = op == VectorOp::loop_begin ? loop.starts_if : loop.goes_on_if;
    if (guard) visit_words(guard->a, guard->b);
    for (auto& advance : loop.advances) {
      if (op == VectorOp::loop_end) visit(advance.cursor);
    }
  }
  const bool lists = op == VectorOp::gather && instruction.operands[0] == kNoValue;
  if (lists || (op >= VectorOp::fetch && op <= VectorOp::launch)) visit(instruction.base);
  if (op <= VectorOp::launch) visit(instruction.cursor);
}

/// By cursor: its last use, or the end of a loop that uses it again and again.
std::vector<std::size_t> find_last_needs(const Code& code) {
  std::vector<std::size_t> first(code.cursor_count, SIZE_MAX);
  std::vector<std::size_t> last(code.cursor_count);
  std::fill_n(last.begin(), code.argument_count, SIZE_MAX);
  std::vector<const VectorLoop*> open;
  for (std::size_t at = 0; at < code.instructions.size(); ++at) {
    const VectorInstruction& instruction = code.instructions[at];
    for_each_cursor(code, instruction, [&](Cursor cursor) {
      first[cursor] = std::min(first[cursor], at);
      const auto loop = std::ranges::upper_bound(open, first[cursor], {}, &VectorLoop::begin);
      last[cursor] = std::max(last[cursor], loop == open.end() ? at : (*loop)->end);
    });
    if (instruction.op < VectorOp::loop_begin || !code.loop_of(instruction).repeats()) continue;
    instruction.op == VectorOp::loop_begin ? open.push_back(&code.loop_of(instruction))
                                           : open.pop_back();
  }
  return last;
}

}  // namespace

void Code::share_cursors() {
  const std::vector<std::size_t> last = find_last_needs(*this);
  std::vector<Cursor> renamed(cursor_count, kNoCursor);
  std::multimap<std::size_t, Cursor> in_use;
  std::vector<Cursor> free;
  for (cursor_count = 0; cursor_count < argument_count; ++cursor_count)
    in_use.emplace(SIZE_MAX, renamed[cursor_count] = static_cast<Cursor>(cursor_count));
  const auto release_before = [&](std::size_t end) {
    for (; in_use.begin()->first < end; in_use.erase(in_use.begin()))
      free.push_back(in_use.begin()->second);
  };
  for (std::size_t at = 0; at < instructions.size(); ++at) {
    VectorInstruction& instruction = instructions[at];
    for_each_cursor(*this, instruction, [&](Cursor& cursor) {
      if (renamed[cursor] == kNoCursor) {
        // A result may take the place of an operand.
        release_before(at + 1);
        if (free.empty()) free.push_back(static_cast<Cursor>(cursor_count++));
        in_use.emplace(last[cursor], renamed[cursor] = free.back());
        free.pop_back();
      }
      cursor = renamed[cursor];
    });
    if (instruction.op != VectorOp::launch) continue;
    release_before(at);
    for (const auto& [until, cursor] : in_use)
      calls[static_cast<std::size_t>(instruction.offset)].live_cursors.push_back(cursor);
  }
}

SmallVector<std::size_t, 16> Code::busiest_cursors(std::size_t limit) const {
  // A use counts for far more in each deeper loop.
  auto demand = SmallVector<double, 32>::filled(cursor_count, 0);
  double weight = 1;
  for (const VectorInstruction& instruction : instructions) {
    const VectorOp op = instruction.op;
    if (op == VectorOp::loop_begin && loop_of(instruction).repeats()) weight *= 16;
    for_each_cursor(*this, instruction, [&](Cursor cursor) { demand[cursor] += weight; });
    if (op == VectorOp::loop_end && loop_of(instruction).repeats()) weight /= 16;
  }
  SmallVector<std::size_t, 16> cursors;
  while (cursors.size() < std::min(cursor_count, limit)) {
    double* busiest = std::ranges::max_element(demand);
    *busiest = -1;
    cursors.push_back(static_cast<std::size_t>(busiest - demand.begin()));
  }
  return cursors;
}

std::size_t Code::loop_depth() const {
  SmallVector<std::size_t, 8> open_ends;
  std::size_t deepest = 0;
  for (const VectorLoop& loop : loops) {
    while (!open_ends.empty() && open_ends.back() < loop.begin) open_ends.pop_back();
    open_ends.push_back(loop.end);
    deepest = std::max(deepest, open_ends.size());
  }
  return deepest;
}

void Code::mark_innermost_loops() {
  const auto is_counted = [&](const VectorLoop& loop) {
    return loop.repeats() && !loop.starts_if && !loop.goes_on_if &&
           instructions[loop.begin].operands[0] == kNoValue &&
           instructions[loop.end].operands[0] == kNoValue;
  };
  // A loop's inner ones come after it.
  for (std::size_t at = loops.size(); at-- > 0;) {
    VectorLoop& loop = loops[at];
    const auto body = std::span(instructions).subspan(loop.begin + 1, loop.end - loop.begin - 1);
    loop.is_innermost = std::ranges::none_of(body, [&](const VectorInstruction& each) {
      return each.op == VectorOp::call || each.op == VectorOp::launch ||
             (each.op == VectorOp::loop_begin && loop_of(each).repeats());
    });
    loop.keeps_registers = loop.is_innermost;
    if (body.empty() || body.front().op != VectorOp::loop_begin) continue;
    const VectorLoop& inner = loop_of(body.front());
    if (inner.end + 1 == loop.end && is_counted(loop) && is_counted(inner))
      loop.keeps_registers = inner.keeps_registers;
  }
}

}  // namespace jiffy::native
