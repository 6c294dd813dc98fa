#include "backend/native/x86/rotations.hpp"

#include <algorithm>
#include <vector>

namespace jiffy::native::x86 {
namespace {

/// Whether two values are constants that add up to the lanes' width, in every lane.
bool are_complements(const Code& code, Value first, Value second) {
  const auto [lane, a] = code.values[first];
  const std::int32_t b = code.values[second].constant;
  if (a < 0 || b < 0) return false;
  const DType dtype = is_wide(lane) ? uint64 : uint32;
  const Bits width = 8 * size_of(dtype);
  for (std::size_t at = 0; at < code.vector_bytes; at += size_of(dtype)) {
    const Bits count = load_bits(&code.constants[static_cast<std::size_t>(a)][at], dtype);
    const Bits rest = load_bits(&code.constants[static_cast<std::size_t>(b)][at], dtype);
    if (count > width || rest != width - count) return false;
  }
  return true;
}

struct Life {
  /// The last instruction so far that sets the value.
  VectorInstruction* source = nullptr;
  int writes = 0;
  int reads = 0;
};

std::vector<Life> lives_in(Code& code) {
  std::vector<Life> lives(code.values.size());
  for (VectorInstruction& each : code.instructions) {
    for (const Value operand : each.operands) {
      if (operand != kNoValue) ++lives[operand].reads;
    }
    if (each.result == kNoValue) continue;
    lives[each.result].source = &each;
    ++lives[each.result].writes;
  }
  return lives;
}

}  // namespace

void fuse_rotations(Code& code) {
  if (std::ranges::count(code.instructions, VectorOp::shift_left, &VectorInstruction::op) == 0)
    return;
  const std::vector<Life> lives = lives_in(code);
  const auto sole = [&](VectorOp op, const VectorInstruction& reader) -> VectorInstruction* {
    for (const Value operand : {reader.operands[0], reader.operands[1]}) {
      const Life& life = lives[operand];
      if (life.writes == 1 && life.reads == 1 && life.source->op == op) return life.source;
    }
    return nullptr;
  };
  std::vector<bool> is_dead(code.values.size());
  for (VectorInstruction& each : code.instructions) {
    if (each.op != VectorOp::bit_or) continue;
    const VectorInstruction* left = sole(VectorOp::shift_left, each);
    const VectorInstruction* right = sole(VectorOp::shift_right, each);
    if (left == nullptr || right == nullptr || left->operands[0] != right->operands[0]) continue;
    // A variable may have changed since it was shifted.
    if (lives[left->operands[0]].writes > 1) continue;
    if (!are_complements(code, left->operands[1], right->operands[1])) continue;
    is_dead[left->result] = is_dead[right->result] = true;
    each.op = VectorOp::rotate_left;
    each.operands = left->operands;
  }
  std::erase_if(code.instructions, [&](const VectorInstruction& each) {
    return each.result != kNoValue && is_dead[each.result];
  });
  for (std::size_t at = 0; const VectorInstruction& each : code.instructions) {
    if (each.op >= VectorOp::loop_begin) {
      VectorLoop& loop = code.loops[static_cast<std::size_t>(each.offset)];
      (each.op == VectorOp::loop_begin ? loop.begin : loop.end) = at;
    }
    ++at;
  }
}

}  // namespace jiffy::native::x86
