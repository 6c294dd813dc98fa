#include "backend/native/evaluator.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/fail.hpp"

namespace jiffy::native {

using kernel::Instruction;
using kernel::Kind;
using kernel::ValueId;

namespace {

/// What must be computed for an instruction.
struct Needs {
  Needs(const kernel::Kernel& kernel, const Instruction& instruction)
      : inputs(instruction.inputs), count(instruction.arity()) {
    if (instruction.kind != Kind::map) return;
    // A condition comes last, so that its mask is soon free again.
    if (instruction.fn == graph::Fn::select) order = {1, 2, 0};
    if (instruction.fn != graph::Fn::fma) return;
    for (std::size_t at = 0; at < count && !fused; ++at) {
      const Instruction& input = kernel.body[inputs[at]];
      if (input.kind != Kind::map || input.fn != graph::Fn::negate) continue;
      inputs[at] = input.inputs[0];
      fused = at < 2 ? VectorOp::fnma : VectorOp::fms;
    }
  }

  std::array<ValueId, 3> inputs;
  std::size_t count;
  std::array<std::size_t, 3> order = {0, 1, 2};
  /// Set for a multiply-add that does an input's negation itself.
  std::optional<VectorOp> fused;
};

}  // namespace

Evaluator::Evaluator(const kernel::Kernel& kernel, const Tile& tile, VectorBuilder& builder)
    : kernel_(kernel),
      tile_(tile),
      builder_(builder),
      varies_(kernel.variation()),
      known_(kernel.body.size() * tile.element_limit(), kNoValue) {
  masks_.reserve(varies_.size());
  for (const AxisSet axes : varies_) masks_.push_back(tile.mask(axes));
  journal_.reserve(known_.size());
}

Value Evaluator::get(ValueId id, Element element) {
  const Value known = known_[place_of(id, element)];
  if (known != kNoValue) return known;
  const Value value = compute(id, element);
  set(id, element, value);
  return value;
}

void Evaluator::get_together(ValueId id, std::span<const Element> elements) {
  const auto is_known = [&](Element element) { return known_[place_of(id, element)] != kNoValue; };
  if (std::ranges::all_of(elements, is_known)) return;
  const Instruction& instruction = kernel_.body[id];
  const bool is_listed =
      instruction.kind == Kind::gather && kernel_.body[instruction.inputs[0]].kind == Kind::load;
  if (!is_listed && elements.size() > 1) {
    const Needs needs(kernel_, instruction);
    for (const std::size_t at : std::span(needs.order).first(needs.count))
      get_together(needs.inputs[at], elements);
  }
  for (const Element element : elements) get(id, element);
}

void Evaluator::set(ValueId id, Element element, Value value) {
  known_[journal_.emplace_back(place_of(id, element))] = value;
}

void Evaluator::store(ValueId id, Element element) {
  const Value value = get(kernel_.body[id].inputs[0], element);
  if (const std::optional<Neighbours> group = neighbours_of(id, element)) {
    if (element == (*group)[group->count - 1]) store_together(id, *group);
  } else {
    builder_.store(transfer(id, element), value);
  }
}

int Evaluator::live_lanes(ValueId id, Element element) const {
  return has_axis(varies_[id], tile_.lane_axis()) ? tile_.live_lanes(element) : 1;
}

VectorInstruction Evaluator::memory_operation(ValueId id, Element element) {
  const std::size_t cursor = kernel_.body[id].literal;
  const kernel::Access& access = kernel_.accesses[cursor];
  const std::int64_t size = jiffy::bytes_of(access.dtype);
  used_cursors |= axis_bit(cursor);
  return {.memory = access.dtype,
          .count = static_cast<std::uint8_t>(live_lanes(id, element)),
          .cursor = static_cast<Cursor>(cursor),
          .offset = tile_.offset(element, access.strides) * size,
          .stride = access.strides[tile_.lane_axis()] * size};
}

VectorInstruction Evaluator::transfer(ValueId id, Element element) {
  const VectorInstruction move = memory_operation(id, element);
  // If the first lane is in another line than the last, an earlier vector has fetched that.
  if (const std::int64_t lead = kernel_.accesses[move.cursor].lead_bytes; lead != 0)
    builder_.prefetch(move.cursor, move.offset + (move.count - 1) * move.stride + lead);
  return move;
}

// The recursion is as deep as the kernel's body, which fusion bounds.
Value Evaluator::compute(ValueId id, Element element) {
  const Instruction& instruction = kernel_.body[id];
  switch (instruction.kind) {
    case Kind::constant: return builder_.constant(instruction.dtype, instruction.literal);
    case Kind::load: {
      const std::optional<Neighbours> group = neighbours_of(id, element);
      return group ? load_together(id, *group, element) : builder_.load(transfer(id, element));
    }
    case Kind::gather: {
      const ValueId source = instruction.inputs[0];
      // Indices that are in memory need not pass through a vector.
      if (kernel_.body[source].kind == Kind::load &&
          !has_axis(kernel_.rewritten_accesses(), kernel_.body[source].literal))
        return builder_.gather(memory_operation(id, element), transfer(source, element));
      const Value indices = get(instruction.inputs[0], element);
      return builder_.gather(memory_operation(id, element), indices);
    }
    case Kind::position: {
      VectorInstruction address = memory_operation(id, element);
      address.op = VectorOp::address;
      address.lane = lane_of(instruction.dtype);
      // Moving an address into a vector is dear, so a tile does it once.
      const std::int64_t further = address.offset - memory_operation(id, 0).offset;
      if (further != 0)
        return builder_.emit(VectorOp::add, get(id, 0),
                             builder_.constant(address.lane, further, 0));
      const Value first = builder_.emit(address, address.lane);
      if (address.stride == 0) return first;
      return builder_.emit(VectorOp::add, first,
                           builder_.constant(address.lane, 0, address.stride));
    }
    case Kind::map:
    case Kind::patch: {
      std::array inputs = {kNoValue, kNoValue, kNoValue};
      const Needs needs(kernel_, instruction);
      for (const std::size_t at : std::span(needs.order).first(needs.count))
        inputs[at] = get(needs.inputs[at], element);
      if (needs.fused) return builder_.emit(*needs.fused, inputs[0], inputs[1], inputs[2]);
      if (instruction.kind == Kind::patch) {
        return builder_.patch(instruction.fn, instruction.dtype, inputs, live_lanes(id, element));
      }
      const DType operand = kernel_.body[instruction.inputs[needs.count - 1]].dtype;
      return builder_.apply(instruction.fn, operand, instruction.dtype, inputs,
                            live_lanes(id, element));
    }
    case Kind::reduce:
    case Kind::dot:
    case Kind::store: break;
  }
  fail_internally("a reduction's pass comes before its uses", __FILE__, __LINE__);
}

}  // namespace jiffy::native
