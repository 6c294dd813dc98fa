#include "backend/native/vector_code.hpp"

#include <algorithm>

namespace jiffy::native {

SmallVector<std::size_t, 16> Code::busiest_cursors(std::size_t limit) const {
  // A use counts for far more in each deeper loop.
  auto demand = SmallVector<double, 32>::filled(cursor_count, 0);
  double weight = 1;
  for (const VectorInstruction& instruction : instructions) {
    if (instruction.op == VectorOp::loop_begin) weight *= 16;
    if (instruction.op == VectorOp::loop_end) weight /= 16;
    if (instruction.op <= VectorOp::address) demand[instruction.cursor] += weight;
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

}  // namespace jiffy::native
