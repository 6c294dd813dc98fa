#include "backend/native/vector_code.hpp"

#include <algorithm>

namespace jiffy::native {

SmallVector<std::size_t, 16> Code::busiest_cursors(std::size_t limit) const {
  // A use counts for far more in each deeper loop.
  auto demand = SmallVector<double, 32>::filled(cursor_count, 0);
  double weight = 1;
  for (const VectorInstruction& instruction : instructions) {
    const VectorOp op = instruction.op;
    if (op == VectorOp::loop_begin && loop_of(instruction).repeats()) weight *= 16;
    if (op == VectorOp::loop_end && loop_of(instruction).repeats()) weight /= 16;
    if (op <= VectorOp::launch) demand[instruction.cursor] += weight;
    if (op >= VectorOp::fetch && op <= VectorOp::launch) demand[instruction.base] += weight;
    if (op == VectorOp::locate && instruction.operands[0] == kNoValue) {
      demand[check_of(instruction).cursor] += weight;
    }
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
  for (VectorLoop& loop : loops) {
    const auto body = std::span(instructions).subspan(loop.begin + 1, loop.end - loop.begin - 1);
    loop.is_innermost = std::ranges::none_of(body, [&](const VectorInstruction& each) {
      return each.op == VectorOp::call || each.op == VectorOp::launch ||
             (each.op == VectorOp::loop_begin && loop_of(each).repeats());
    });
  }
}

}  // namespace jiffy::native
