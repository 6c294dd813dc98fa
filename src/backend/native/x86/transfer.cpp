#include "backend/native/x86/transfer.hpp"

#include <algorithm>

namespace jiffy::native::x86 {

using Xbyak::Xmm;
using Xbyak::Ymm;

Transfer::Transfer(const VectorInstruction& instruction, Xbyak::CodeGenerator& out, Frame& frame,
                   Registers& registers)
    : instruction_(instruction),
      out_(out),
      frame_(frame),
      registers_(registers),
      size_(jiffy::bytes_of(instruction.memory)),
      half_(size_ == 8 ? 2 : 4) {}

Xbyak::RegExp Transfer::element(int lane) {
  return frame_.address(instruction_.cursor, instruction_.offset + lane * instruction_.stride);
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

void Transfer::load_widening(const Xmm& to) {
  const Xbyak::Address source = ptr[element(0)];
  if (is_signed_integer(instruction_.memory)) {
    size_ == 1 ? out_.vpmovsxbd(to, source) : out_.vpmovsxwd(to, source);
  } else {
    size_ == 1 ? out_.vpmovzxbd(to, source) : out_.vpmovzxwd(to, source);
  }
}

void Transfer::load_half(const Xmm& to, int first) {
  const int count = std::min(instruction_.count - first, half_);
  int done = 1;
  if (size_ < 4) {
    load_narrow_integer(first);
    out_.vmovd(to, eax);
  } else if (is_contiguous() && count == half_) {
    out_.vmovups(to, ptr[element(first)]);
    done = count;
  } else if (size_ == 8 || (is_contiguous() && count >= 2)) {
    out_.vmovsd(to, ptr[element(first)]);
    done = half_ / 2;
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
  const int to = registers_.write();
  const int count = instruction_.count;
  if (instruction_.stride == 0) {
    broadcast(Ymm(to));
  } else if (is_contiguous() && count == 2 * half_) {
    size_ < 4 ? load_widening(Ymm(to)) : out_.vmovups(Ymm(to), ptr[element(0)]);
  } else {
    load_half(Xmm(to), 0);
    if (count <= half_) return;
    const Xmm upper(registers_.scratch());
    load_half(upper, half_);
    out_.vinsertf128(Ymm(to), Ymm(to), upper, 1);
  }
}

void Transfer::store_half(const Xmm& from, int first) {
  const int count = std::min(instruction_.count - first, half_);
  int done = 0;
  if (size_ >= 4 && is_contiguous() && count == half_) {
    out_.vmovups(ptr[element(first)], from);
    done = count;
  } else if (size_ == 8 || (size_ == 4 && is_contiguous() && count >= 2)) {
    out_.vmovsd(ptr[element(first)], from);
    done = half_ / 2;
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

void Transfer::store() {
  const int from = registers_.read(instruction_.operands[0]);
  if (size_ >= 4 && is_contiguous() && instruction_.count == 2 * half_) {
    out_.vmovups(ptr[element(0)], Ymm(from));
    return;
  }
  store_half(Xmm(from), 0);
  if (instruction_.count <= half_) return;
  const Xmm upper(registers_.scratch());
  out_.vextractf128(upper, Ymm(from), 1);
  store_half(upper, half_);
}

}  // namespace jiffy::native::x86
