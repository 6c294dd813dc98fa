#include "backend/native/x86/transfer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace jiffy::native::x86 {

using Xbyak::Xmm;
using Xbyak::Ymm;

namespace {

bool is_contiguous(const VectorInstruction& instruction) {
  return instruction.op != VectorOp::gather &&
         (instruction.stride == jiffy::bytes_of(instruction.memory) || instruction.count == 1);
}

std::size_t live_bytes(const VectorInstruction& instruction) {
  return instruction.count * static_cast<std::size_t>(bytes_of(instruction.lane));
}

bool fills_a_register(const VectorInstruction& instruction) {
  return live_bytes(instruction) >= 16 && std::has_single_bit(live_bytes(instruction));
}

}  // namespace

Transfer::Transfer(const VectorInstruction& instruction, Assembler& assembler)
    : instruction_(instruction),
      assembler_(assembler),
      out_(assembler.out),
      size_(jiffy::bytes_of(instruction.memory)),
      part_(size_ == 8 ? 2 : 4),
      is_contiguous_(is_contiguous(instruction)) {}

bool Transfer::wants_mask(const VectorInstruction& instruction, const Code& code) {
  if (live_bytes(instruction) <= 8 || fills_a_register(instruction)) return false;
  if (!is_contiguous(instruction) || code.is_rewritten(instruction.cursor)) return false;
  return code.vector_bytes > 32 || size_of(instruction.memory) < 4;
}

std::optional<Xbyak::Opmask> Transfer::mask_to_move_at_once() const {
  if (is_contiguous_ && fills_a_register(instruction_)) return k0;
  if (!assembler_.has_avx512() || !wants_mask(instruction_, assembler_.code)) {
    return std::nullopt;
  }
  return assembler_.opmasks->prefix(instruction_.count);
}

Ymm Transfer::covering(int reg) const {
  return sized(reg, std::bit_ceil(live_bytes(instruction_)));
}

Xbyak::RegExp Transfer::element(int lane) {
  if (instruction_.op == VectorOp::gather) {
    Frame& frame = assembler_.frame;
    const bool is_listed = instruction_.operands[0] == kNoValue;
    const std::int64_t offset = is_listed ? 0 : instruction_.offset;
    const Xbyak::RegExp index =
        is_listed
            ? frame.address(instruction_.base, instruction_.offset + lane * instruction_.stride)
            : Frame::helper_vector(0) + 8 * static_cast<std::size_t>(lane);
    if (std::in_range<std::int32_t>(offset)) {
      out_.mov(r11, qword[index]);
      return frame.address(instruction_.cursor, offset) + r11 * static_cast<int>(size_);
    }
    out_.lea(rax, ptr[frame.address(instruction_.cursor, offset)]);
    out_.mov(r11, qword[index]);
    return rax + r11 * static_cast<int>(size_);
  }
  const int steps = instruction_.is_in_parts ? lane / part_ : lane;
  return assembler_.frame.address(instruction_.cursor,
                                  instruction_.offset + steps * instruction_.stride);
}

bool Transfer::alternates() const {
  // Outside a loop, the elements may have only just been stored, which would stall wide moves.
  return instruction_.op != VectorOp::gather && size_ >= 4 && instruction_.stride == 2 * size_ &&
         !assembler_.code.loops.empty() && !assembler_.code.is_rewritten(instruction_.cursor);
}

void Transfer::store_alternate(int reg) {
  const std::size_t bytes = live_bytes(instruction_);
  const Ymm spread = sized(assembler_.registers.scratch(), 2 * bytes);
  out_.mov(eax, 0x5555);
  out_.kmovw(k1, eax);
  size_ == 4 ? out_.vpmovzxdq(spread, sized(reg, bytes))
             : out_.vexpandpd(spread | k1 | T_z, sized(reg, 2 * bytes));
  const Xbyak::Address to = ptr[element(0)] | k1;
  size_ == 4 ? out_.vmovups(to, spread) : out_.vmovupd(to, spread);
}

void Transfer::load_narrow_integer(int lane) {
  const Xbyak::Address source = (size_ == 1 ? byte : word)[element(lane)];
  if (is_signed_integer(instruction_.memory)) {
    out_.movsx(eax, source);
  } else {
    out_.movzx(eax, source);
  }
}

void Transfer::broadcast(const Ymm& to) {
  if (size_ == 8) {
    out_.vbroadcastsd(to, ptr[element(0)]);
  } else if (size_ == 4) {
    out_.vbroadcastss(to, ptr[element(0)]);
  } else {
    load_narrow_integer(0);
    out_.vmovd(Xmm(to.getIdx()), eax);
    out_.vpbroadcastd(to, Xmm(to.getIdx()));
  }
}

void Transfer::load_at_once(const Xmm& to) {
  const Xbyak::Address source = ptr[element(0)];
  if (size_ >= 4) {
    size_ == 8 ? out_.vmovupd(to, source) : out_.vmovups(to, source);
  } else if (is_signed_integer(instruction_.memory)) {
    size_ == 1 ? out_.vpmovsxbd(to, source) : out_.vpmovsxwd(to, source);
  } else {
    size_ == 1 ? out_.vpmovzxbd(to, source) : out_.vpmovzxwd(to, source);
  }
}

// The second half is read from one element early, so that it ends with the last one wanted.
void Transfer::load_alternate(const Xmm& to, int first) {
  constexpr std::uint8_t kEvenThenOdd = 0b11'01'10'00;
  out_.vmovups(to, ptr[element(first)]);
  const int half = static_cast<int>(to.getBit()) / 128 * part_ / 2;
  const Xbyak::Address later = ptr[element(first + half) - static_cast<std::size_t>(size_)];
  size_ == 8 ? out_.vshufpd(to, to, later, 0b1010'1010) : out_.vshufps(to, to, later, kEvenThenOdd);
  if (to.isXMM()) return;
  const Ymm whole = sized(to.getIdx(), to.getBit() / 8);
  out_.vpermpd(whole, whole, kEvenThenOdd);
  if (to.isZMM()) out_.vshuff32x4(whole, whole, whole, kEvenThenOdd);
}

void Transfer::load_part(const Xmm& to, int first) {
  const int count = std::min(instruction_.count - first, part_);
  int done = 1;
  if (size_ < 4) {
    load_narrow_integer(first);
    out_.vmovd(to, eax);
  } else if ((is_contiguous_ || instruction_.is_in_parts) && count == part_) {
    out_.vmovups(to, ptr[element(first)]);
    done = count;
  } else if (alternates() && count == part_) {
    load_alternate(to, first);
    done = count;
  } else if (size_ == 8 || (is_contiguous_ && count >= 2)) {
    out_.vmovsd(to, ptr[element(first)]);
    done = part_ / 2;
  } else {
    out_.vmovss(to, ptr[element(first)]);
  }
  for (; done < count; ++done) {
    if (size_ == 8) {
      out_.vmovhps(to, to, ptr[element(first + done)]);
    } else if (size_ == 4) {
      out_.vinsertps(to, to, ptr[element(first + done)], static_cast<std::uint8_t>(done << 4));
    } else {
      load_narrow_integer(first + done);
      out_.vpinsrd(to, to, eax, static_cast<std::uint8_t>(done));
    }
  }
}

void Transfer::load() {
  // The hardware's gathers are no quicker than this on AMD's cores, and far slower on some others.
  if (instruction_.operands[0] != kNoValue)
    out_.vmovaps(ptr[Frame::helper_vector(0)], assembler_.read(instruction_.operands[0]));
  const int to = assembler_.registers.write();
  if (instruction_.stride == 0) {
    broadcast(assembler_.vector(to));
    return;
  }
  if (const auto mask = mask_to_move_at_once()) {
    load_at_once(*mask == k0 ? covering(to) : covering(to) | *mask | T_z);
    return;
  }
  const auto done = static_cast<std::uint8_t>(alternates() && instruction_.count >= 2 * part_
                                                  ? std::bit_floor(instruction_.count) / part_
                                                  : 1);
  done > 1 ? load_alternate(sized(to, std::size_t{16} * done), 0) : load_part(Xmm(to), 0);
  if (instruction_.count <= done * part_) return;
  const Ymm whole = covering(to);
  const auto insert = [&](const Xbyak::Operand& source, std::uint8_t at) {
    assembler_.has_avx512() ? out_.vinsertf32x4(whole, whole, source, at)
                            : out_.vinsertf128(whole, whole, source, at);
  };
  const Xmm part(assembler_.registers.scratch());
  for (std::uint8_t at = done; at * part_ < instruction_.count; ++at) {
    if (instruction_.is_in_parts) {
      insert(ptr[element(at * part_)], at);
    } else {
      load_part(part, at * part_);
      insert(part, at);
    }
  }
}

void Transfer::store_part(const Xmm& from, int first) {
  const int count = std::min(instruction_.count - first, part_);
  int done = 0;
  if (size_ >= 4 && (is_contiguous_ || instruction_.is_in_parts) && count == part_) {
    out_.vmovups(ptr[element(first)], from);
    done = count;
  } else if (size_ == 8 || (size_ == 4 && is_contiguous_ && count >= 2)) {
    out_.vmovsd(ptr[element(first)], from);
    done = part_ / 2;
  } else if (size_ == 4) {
    out_.vmovss(ptr[element(first)], from);
    done = 1;
  }
  for (; done < count; ++done) {
    const Xbyak::Address to = ptr[element(first + done)];
    const auto lane = static_cast<std::uint8_t>(done);
    if (size_ == 8) out_.vmovhps(to, from);
    if (size_ == 4) out_.vextractps(to, from, lane);
    if (size_ == 2) out_.vpextrw(to, from, static_cast<std::uint8_t>(2 * lane));
    if (size_ == 1) out_.vpextrb(to, from, static_cast<std::uint8_t>(4 * lane));
  }
}

void Transfer::store_at_once(const Ymm& from, const Xbyak::Opmask& mask) {
  const Xbyak::Address to = ptr[element(0)] | mask;
  if (size_ >= 4) {
    size_ == 8 ? out_.vmovupd(to, from) : out_.vmovups(to, from);
  } else {
    size_ == 2 ? out_.vpmovdw(to, from) : out_.vpmovdb(to, from);
  }
}

// AVX2 narrows only with saturation, which changes nothing here: the values are within range.
void Transfer::store_packed(const Ymm& from) {
  const bool is_signed = is_signed_integer(instruction_.memory);
  const Xmm low(from.getIdx());
  const Xmm packed(assembler_.registers.scratch());
  if (from.isYMM()) out_.vextractf128(packed, from, 1);
  const Xmm& high = from.isYMM() ? packed : low;
  is_signed ? out_.vpackssdw(packed, low, high) : out_.vpackusdw(packed, low, high);
  if (size_ == 1) {
    is_signed ? out_.vpacksswb(packed, packed, packed) : out_.vpackuswb(packed, packed, packed);
  }
  const Xbyak::Address to = ptr[element(0)];
  const std::int64_t bytes = size_ * instruction_.count;
  if (bytes == 16) out_.vmovups(to, packed);
  if (bytes == 8) out_.vmovsd(to, packed);
  if (bytes == 4) out_.vmovss(to, packed);
}

void Transfer::store() {
  const int from = assembler_.registers.read(instruction_.operands[0]);
  if (const auto mask = mask_to_move_at_once()) {
    const bool must_pack = size_ < 4 && !assembler_.has_avx512();
    must_pack ? store_packed(covering(from)) : store_at_once(covering(from), *mask);
    return;
  }
  if (alternates() && assembler_.has_avx512() && fills_a_register(instruction_) &&
      live_bytes(instruction_) <= 32) {
    store_alternate(from);
    return;
  }
  store_part(Xmm(from), 0);
  if (instruction_.count <= part_) return;
  const Xmm part(assembler_.registers.scratch());
  for (std::uint8_t at = 1; at * part_ < instruction_.count; ++at) {
    assembler_.has_avx512() ? out_.vextractf32x4(part, covering(from), at)
                            : out_.vextractf128(part, covering(from), at);
    store_part(part, at * part_);
  }
}

}  // namespace jiffy::native::x86
