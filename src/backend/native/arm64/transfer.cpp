#include "backend/native/arm64/transfer.hpp"

#include <bit>

namespace jiffy::native::arm64 {
namespace {

/// Calls `move(place, bytes, position)`, where the position in the register counts in such pieces.
template <class Move>
void for_each_piece(const VectorInstruction& instruction, Frame& frame, Move move) {
  const std::int64_t size = jiffy::bytes_of(instruction.memory);
  const std::int64_t count = instruction.stride == 0 ? 1 : instruction.count;
  for (std::int64_t done = 0; done < count;) {
    const auto run = std::bit_floor(static_cast<std::uint64_t>(count - done));
    const std::int64_t taken = instruction.stride == size ? static_cast<std::int64_t>(run) : 1;
    move(frame.address(instruction.cursor, instruction.offset + done * instruction.stride),
         taken * size, static_cast<int>(done / taken));
    done += taken;
  }
}

void load_piece(const VRegister& to, const MemOperand& place, std::int64_t bytes, int position,
                MacroAssembler& out) {
  out.Ldr(scalar(position == 0 ? to : scratch(), bytes), place);
  if (position > 0) out.Ins(lanes(to, bytes), position, lanes(scratch(), bytes), 0);
}

/// Widens the elements that have been loaded, and spreads a lone one.
void fill_lanes(const VectorInstruction& instruction, const VRegister& to, bool broadcasts,
                MacroAssembler& out) {
  const std::int64_t lane_bytes = bytes_of(instruction.lane);
  for (std::int64_t size = jiffy::bytes_of(instruction.memory); size < lane_bytes; size *= 2) {
    const VRegister wider = lanes(to, 2 * size);
    const VRegister packed = lanes(to, size, kVectorBytes / 2);
    is_signed_integer(instruction.memory) ? out.Sxtl(wider, packed) : out.Uxtl(wider, packed);
  }
  if (instruction.stride == 0 && broadcasts)
    out.Dup(lanes(to, lane_bytes), lanes(to, lane_bytes), 0);
}

}  // namespace

void load(const VectorInstruction& instruction, const VRegister& to, bool broadcasts, Frame& frame,
          MacroAssembler& out) {
  for_each_piece(instruction, frame,
                 [&](const MemOperand& place, std::int64_t bytes, int position) {
                   load_piece(to, place, bytes, position, out);
                 });
  fill_lanes(instruction, to, broadcasts, out);
}

void gather(const VectorInstruction& instruction, const VRegister& to,
            const std::optional<VRegister>& indices, Frame& frame, MacroAssembler& out) {
  const std::size_t size = size_of(instruction.memory);
  for (int lane = 0; lane < instruction.count; ++lane) {
    indices ? out.Umov(word(), indices->V2D(), lane)
            : out.Ldr(word(), frame.address(instruction.base,
                                            instruction.offset + lane * instruction.stride));
    out.Add(word(), frame.address(instruction.cursor, 0).GetBaseRegister(),
            {word(), vixl::aarch64::LSL, static_cast<unsigned>(std::countr_zero(size))});
    load_piece(to, MemOperand(word(), indices ? instruction.offset : 0),
               static_cast<std::int64_t>(size), lane, out);
  }
  fill_lanes(instruction, to, true, out);
}

void store(const VectorInstruction& instruction, VRegister from, Frame& frame,
           MacroAssembler& out) {
  for (std::int64_t size = bytes_of(instruction.lane); size > jiffy::bytes_of(instruction.memory);
       size /= 2) {
    out.Xtn(lanes(other_scratch(), size / 2, kVectorBytes / 2), lanes(from, size));
    from = other_scratch();
  }
  for_each_piece(instruction, frame,
                 [&](const MemOperand& place, std::int64_t bytes, int position) {
                   if (position > 0) out.Dup(lanes(scratch(), bytes), lanes(from, bytes), position);
                   out.Str(scalar(position == 0 ? from : scratch(), bytes), place);
                 });
}

}  // namespace jiffy::native::arm64
