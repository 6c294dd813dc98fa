// A strided access moves its lanes one at a time. But where the tile also runs along the axis on
// which that access is contiguous, a few neighbouring elements can move together: memory is reached
// in 16-byte parts, and shuffles within those parts exchange the two axes.

#include <algorithm>
#include <cstdlib>

#include "backend/native/evaluator.hpp"

namespace jiffy::native {

using kernel::kPartBytes;
using kernel::ValueId;

std::optional<Evaluator::Neighbours> Evaluator::neighbours_of(ValueId id, Element element) const {
  const kernel::Access& access = kernel_.accesses[kernel_.body[id].literal];
  const std::size_t lane_axis = tile_.lane_axis();
  if (access.strides[lane_axis] == 0 || access.strides[lane_axis] == 1) return std::nullopt;
  const std::int64_t live = tile_.live_lanes(element);
  const std::int64_t part = kPartBytes / jiffy::bytes_of(access.dtype);
  if (live == 1 || tile_.lanes() < part) return std::nullopt;
  for (std::size_t axis = 0; axis < access.strides.size(); ++axis) {
    const std::int64_t length = tile_.piece(axis).count;
    const std::int64_t count = access.moved_together(lane_axis, axis);
    if (count == 1 || length < count || length > kernel_.axes[axis].tile ||
        live * count % part != 0)
      continue;
    // A ragged end overlaps the group before it, unless it is a lone element.
    const std::int64_t place = tile_.coordinate(element, axis);
    const std::int64_t own = place / count * count;
    if (own + 1 == length) continue;
    const std::int64_t first = std::min(own, length - count);
    return Neighbours{.first = element - static_cast<Element>(place - first) * tile_.unit(axis),
                      .unit = tile_.unit(axis),
                      .count = static_cast<std::size_t>(count),
                      .part = part};
  }
  return std::nullopt;
}

VectorInstruction Evaluator::parts_of(ValueId id, const Neighbours& group, std::size_t row) {
  VectorInstruction move = memory_operation(id, group.first);
  const std::int64_t lane =
      static_cast<std::int64_t>(row) * group.part / static_cast<std::int64_t>(group.count);
  const std::int64_t parts = ceil_div(std::max<std::int64_t>(move.count - lane, 0), group.part);
  move.offset += lane * move.stride;
  move.count = static_cast<std::uint8_t>(parts * group.part);
  const std::int64_t lead = kernel_.accesses[move.cursor].lead_bytes;
  for (std::int64_t at = 0; lead != 0 && at < parts; ++at)
    builder_.prefetch(move.cursor, move.offset + at * group.part * move.stride + lead);
  move.is_in_parts = parts > 1;
  move.stride = parts > 1 ? group.part * move.stride : jiffy::bytes_of(move.memory);
  return move;
}

void Evaluator::unzip(Vectors& vectors, std::int64_t part) {
  Vectors next;
  for (const VectorOp op : {VectorOp::even_lanes, VectorOp::odd_lanes}) {
    for (std::size_t at = 0; at < vectors.size(); at += 2) {
      const Lane lane = builder_.lane(vectors[at]);
      next.push_back(builder_.emit({.op = op,
                                    .lane = lane,
                                    .count = static_cast<std::uint8_t>(part),
                                    .operands = {vectors[at], vectors[at + 1], kNoValue}},
                                   lane));
    }
  }
  vectors = next;
}

Value Evaluator::load_together(ValueId id, const Neighbours& group, Element wanted) {
  Vectors vectors;
  for (std::size_t row = 0; row < group.count; ++row) {
    const VectorInstruction move = parts_of(id, group, row);
    vectors.push_back(move.count == 0 ? vectors[0] : builder_.load(move));
  }
  for (std::size_t done = 1; done < group.count; done *= 2) unzip(vectors, group.part);
  for (std::size_t at = 0; at < group.count; ++at) {
    if (known_[place_of(id, group[at])] == kNoValue) set(id, group[at], vectors[at]);
  }
  return known_[place_of(id, wanted)];
}

void Evaluator::store_together(ValueId id, const Neighbours& group) {
  Vectors vectors;
  for (std::size_t at = 0; at < group.count; ++at)
    vectors.push_back(get(kernel_.body[id].inputs[0], group[at]));
  for (std::int64_t done = 1; done < group.part; done *= 2) unzip(vectors, group.part);
  for (std::size_t row = 0; row < group.count; ++row) {
    const VectorInstruction move = parts_of(id, group, row);
    if (move.count > 0) builder_.store(move, vectors[row]);
  }
}

}  // namespace jiffy::native
