// Selects AVX2 and FMA instructions for vector code. A kernel's constants lie just before it.

#include <memory>
#include <utility>

#include "backend/native/machine.hpp"
#include "backend/native/x86/transfer.hpp"
#include "base/fail.hpp"

namespace jiffy::native {
namespace x86 {
namespace {

using Xbyak::CodeGenerator;
using Xbyak::Operand;
using Xbyak::Xmm;
using Xbyak::Ymm;

constexpr std::size_t kCacheLine = 64;

/// More than the bytes of any one vector instruction with its spills, or of any one cursor's
/// set-up.
constexpr std::size_t kMostBytesEach = 512;

/// An operation's instruction for each Lane. Xbyak spells the middle operand in two ways.
using FloatForm = void (CodeGenerator::*)(const Xmm&, const Operand&, const Operand&);
using IntegerForm = void (CodeGenerator::*)(const Xmm&, const Xmm&, const Operand&);

template <class Form>
struct Widths {
  Form narrow = nullptr;
  Form wide = nullptr;

  Form of(Lane lane) const { return is_wide(lane) ? wide : narrow; }
};

class Encoder final : Registers::Mover {
 public:
  Encoder(const Code& code, std::span<std::uint8_t> buffer)
      : code_(code),
        out_(buffer.size(), buffer.data()),
        frame_(code, out_),
        registers_(code, *this) {}

  /// Returns where the code starts in the buffer, and where it ends.
  std::pair<std::size_t, std::size_t> run() {
    for (const Constant& constant : code_.constants) {
      out_.db(reinterpret_cast<const std::uint8_t*>(constant.data()), constant.size());
    }
    out_.nop(-out_.getSize() % kCacheLine);
    const std::size_t entry = out_.getSize();
    frame_.enter();
    for (std::size_t at = 0; at < code_.instructions.size(); ++at) {
      now_ = &code_.instructions[at];
      registers_.begin(at);
      select_instructions();
      registers_.end();
    }
    frame_.leave(registers_.slot_count());
    write_slow_paths();
    out_.nop(-out_.getSize() % kCacheLine);
    return {entry, out_.getSize()};
  }

 private:
  Xbyak::Address home(Value value) const {
    const std::int32_t constant = code_.values[value].constant;
    if (constant < 0) return ptr[frame_.spill_slot(registers_.slot_of(value))];
    return ptr[rip + static_cast<const void*>(out_.getCode() +
                                              static_cast<std::size_t>(constant) * kVectorBytes)];
  }

  void reload(int reg, Value value) override {
    if (code_.is_zero(value)) {
      out_.vxorps(Xmm(reg), Xmm(reg), Xmm(reg));
    } else {
      out_.vmovaps(Ymm(reg), home(value));
    }
  }

  void spill(Value value, int reg) override { out_.vmovaps(home(value), Ymm(reg)); }

  Value operand(std::size_t position) const { return now_->operands[position]; }
  Ymm read(Value value) { return Ymm(registers_.read(value)); }

  /// Calls `emit(result, source)`, where the source is the value's register or its home.
  template <class Emit>
  void from_anywhere(Value value, Emit emit) {
    if (const auto reg = registers_.find(value)) {
      emit(Ymm(registers_.write()), Ymm(*reg));
    } else {
      emit(Ymm(registers_.write()), home(value));
    }
  }

  /// Calls `emit(result, a, b)`. Only b may be in memory.
  template <class Emit>
  void binary(Value a, Value b, Emit emit) {
    registers_.find(b);
    const Ymm left = read(a);
    from_anywhere(b, [&](const Ymm& to, const Operand& right) { emit(to, left, right); });
  }

  void binary(Widths<FloatForm> floats, Widths<IntegerForm> integers, bool commutes) {
    Value a = operand(0);
    Value b = operand(1);
    if (commutes && !registers_.find(a)) std::swap(a, b);
    binary(a, b, [&](const Ymm& to, const Ymm& left, const Operand& right) {
      if (integers.narrow == nullptr || (is_float(now_->lane) && floats.narrow != nullptr)) {
        (out_.*floats.of(now_->lane))(to, left, right);
      } else {
        (out_.*integers.of(now_->lane))(to, left, right);
      }
    });
  }

  void compare(std::uint8_t predicate) {
    const bool wide = is_wide(now_->lane);
    if (is_float(now_->lane)) {
      binary(operand(0), operand(1), [&](const Ymm& to, const Ymm& a, const Operand& b) {
        wide ? out_.vcmppd(to, a, b, predicate) : out_.vcmpps(to, a, b, predicate);
      });
    } else if (now_->op == VectorOp::equal) {
      binary({}, {&CodeGenerator::vpcmpeqd, &CodeGenerator::vpcmpeqq}, true);
    } else {
      binary(operand(1), operand(0), [&](const Ymm& to, const Ymm& b, const Operand& a) {
        wide ? out_.vpcmpgtq(to, b, a) : out_.vpcmpgtd(to, b, a);
      });
    }
  }

  /// An FMA overwrites one of its operands, so it takes one that is not needed again, or a copy.
  void fma() {
    auto [a, b, c] = now_->operands;
    for (const Value value : now_->operands) registers_.find(value);
    if (!registers_.is_expendable(c) && registers_.is_expendable(b)) std::swap(a, b);
    const bool onto_factor = !registers_.is_expendable(c) && registers_.is_expendable(a);
    if (!onto_factor && !registers_.find(a)) std::swap(a, b);
    const Value target = onto_factor ? a : c;
    const Ymm factor = read(onto_factor ? b : a);
    const Value last = onto_factor ? c : b;
    const auto last_reg = registers_.find(last);
    if (target == now_->result) registers_.read(target);

    const bool in_place = registers_.is_expendable(target);
    const auto source = registers_.find(target);
    const Ymm to(in_place ? registers_.write_over(target) : registers_.write_fresh());
    if (!in_place) source ? out_.vmovaps(to, Ymm(*source)) : reload(to.getIdx(), target);
    const Widths<IntegerForm> forms =
        onto_factor ? Widths<IntegerForm>{&CodeGenerator::vfmadd213ps, &CodeGenerator::vfmadd213pd}
                    : Widths<IntegerForm>{&CodeGenerator::vfmadd231ps, &CodeGenerator::vfmadd231pd};
    if (last_reg) {
      (out_.*forms.of(now_->lane))(to, factor, Ymm(*last_reg));
    } else {
      (out_.*forms.of(now_->lane))(to, factor, home(last));
    }
  }

  void copy() {
    const Value value = operand(0);
    const auto from = registers_.find(value);
    const int to = registers_.write();
    if (from == to) return;
    from && !code_.is_zero(value) ? out_.vmovaps(Ymm(to), Ymm(*from)) : reload(to, value);
  }

  void select() {
    registers_.find(operand(1));
    registers_.find(operand(2));
    const Ymm mask = read(operand(0));
    binary(operand(2), operand(1), [&](const Ymm& to, const Ymm& otherwise, const Operand& chosen) {
      out_.vblendvps(to, otherwise, chosen, mask);
    });
  }

  void convert() {
    const Lane from = now_->lane;
    const Lane to = code_.values[now_->result].lane;
    const Ymm source = read(operand(0));
    const Xmm low(source.getIdx());
    const Ymm result(registers_.write());
    if (is_float(from) && to == Lane::i32) {
      is_wide(from) ? out_.vcvttpd2dq(Xmm(result.getIdx()), source)
                    : out_.vcvttps2dq(result, source);
    } else if (from == Lane::f32) {
      out_.vcvtps2pd(result, low);
    } else if (from == Lane::f64) {
      out_.vcvtpd2ps(Xmm(result.getIdx()), source);
    } else if (from == Lane::i64) {
      out_.vpshufd(result, source, 0b1000);
      out_.vpermq(result, result, 0b1000);
    } else if (to == Lane::i64) {
      out_.vpmovsxdq(result, low);
    } else {
      to == Lane::f32 ? out_.vcvtdq2ps(result, source) : out_.vcvtdq2pd(result, low);
    }
  }

  void swap() {
    const Ymm source = read(operand(0));
    const Ymm result(registers_.write());
    if (now_->stride == 16) {
      out_.vperm2f128(result, source, source, 1);
    } else {
      out_.vshufps(result, source, source, now_->stride == 8 ? 0b01001110 : 0b10110001);
    }
  }

  void address() {
    const Ymm result(registers_.write());
    const Xmm low(result.getIdx());
    out_.lea(rax, ptr[frame_.address(now_->cursor, now_->offset)]);
    out_.vmovq(low, rax);
    is_wide(now_->lane) ? out_.vpbroadcastq(result, low) : out_.vpbroadcastd(result, low);
  }

  void call() {
    for (std::size_t at = 0; at < now_->operands.size() && operand(at) != kNoValue; ++at) {
      out_.vmovaps(ptr[Frame::helper_vector(at)], read(operand(at)));
    }
    registers_.release_operands();
    registers_.evict_all();
    frame_.call_helper(code_.helpers[static_cast<std::size_t>(now_->offset)], now_->count,
                       now_->lane, code_.values[now_->result].lane);
    out_.vmovaps(Ymm(registers_.write()), ptr[Frame::helper_vector(0)]);
  }

  void patch() {
    const auto [fast, argument, mask] = now_->operands;
    const std::array held = {registers_.read(fast), registers_.read(argument),
                             registers_.read(mask)};
    const int result =
        registers_.is_expendable(fast) ? registers_.write_over(fast) : registers_.write_fresh();
    if (result != held[0]) out_.vmovaps(Ymm(result), Ymm(held[0]));
    is_wide(now_->lane) ? out_.vmovmskpd(eax, Ymm(held[2])) : out_.vmovmskps(eax, Ymm(held[2]));
    out_.test(eax, (1U << now_->count) - 1);
    out_.jnz(out_.getCurr() + 0x10000);  // Any distance that takes the 32-bit form, for now.
    slow_paths_.push_back({now_, {result, held[1], held[2]}, out_.getSize()});
  }

  void write_slow_paths() {
    if (slow_paths_.empty()) return;
    const std::uint8_t* routine = out_.getCurr();
    frame_.write_patch_routine();
    for (const auto& [patch, held, resume] : slow_paths_) {
      out_.rewrite(resume - 4, out_.getSize() - resume, 4);
      for (std::size_t at = 0; at < held.size(); ++at) {
        out_.vmovaps(ptr[Frame::helper_vector(at)], Ymm(held[at]));
      }
      const auto function = code_.helpers[static_cast<std::size_t>(patch->offset)];
      out_.mov(r11, reinterpret_cast<std::uintptr_t>(function));
      out_.mov(eax, static_cast<std::uint32_t>(bytes_of(patch->lane) << 8 | patch->count));
      out_.call(routine);
      out_.vmovaps(Ymm(held[0]), ptr[Frame::helper_vector(0)]);
      out_.jmp(out_.getCode() + resume);
    }
  }

  void round(std::uint8_t mode) {
    from_anywhere(operand(0), [&](const Ymm& to, const Operand& x) {
      is_wide(now_->lane) ? out_.vroundpd(to, x, mode) : out_.vroundps(to, x, mode);
    });
  }

  void select_instructions() {
    using G = CodeGenerator;
    const bool wide = is_wide(now_->lane);
    const auto loop = [&]() -> const VectorLoop& {
      return code_.loops[static_cast<std::size_t>(now_->offset)];
    };
    // The predicates of vcmpps. Only "not equal" holds for a NaN.
    enum : std::uint8_t { kEqual = 0, kLess = 1, kLessEqual = 2, kNotEqual = 4 };
    enum : std::uint8_t { kToNearest = 8, kDown = 9, kTowardZero = 11 };

    switch (now_->op) {
      case VectorOp::load: Transfer(*now_, out_, frame_, registers_).load(); break;
      case VectorOp::store: Transfer(*now_, out_, frame_, registers_).store(); break;
      case VectorOp::address: address(); break;
      case VectorOp::copy: copy(); break;
      case VectorOp::add: binary({&G::vaddps, &G::vaddpd}, {&G::vpaddd, &G::vpaddq}, true); break;
      case VectorOp::subtract:
        binary({&G::vsubps, &G::vsubpd}, {&G::vpsubd, &G::vpsubq}, false);
        break;
      case VectorOp::multiply:
        binary({&G::vmulps, &G::vmulpd}, {&G::vpmulld, &G::vpmuludq}, true);
        break;
      case VectorOp::divide: binary({&G::vdivps, &G::vdivpd}, {}, false); break;
      case VectorOp::sqrt:
        from_anywhere(operand(0), [&](const Ymm& to, const Operand& x) {
          wide ? out_.vsqrtpd(to, x) : out_.vsqrtps(to, x);
        });
        break;
      case VectorOp::floor: round(kDown); break;
      case VectorOp::round: round(kToNearest); break;
      case VectorOp::truncate: round(kTowardZero); break;
      case VectorOp::fma: fma(); break;
      case VectorOp::greater_of: binary({&G::vmaxps, &G::vmaxpd}, {&G::vpmaxsd}, false); break;
      case VectorOp::lesser_of: binary({&G::vminps, &G::vminpd}, {&G::vpminsd}, false); break;
      case VectorOp::bit_and: binary({&G::vandps, &G::vandps}, {}, true); break;
      case VectorOp::bit_or: binary({&G::vorps, &G::vorps}, {}, true); break;
      case VectorOp::bit_xor: binary({&G::vxorps, &G::vxorps}, {}, true); break;
      case VectorOp::and_not: binary({&G::vandnps, &G::vandnps}, {}, false); break;
      case VectorOp::shift_left: binary({}, {&G::vpsllvd, &G::vpsllvq}, false); break;
      case VectorOp::shift_right: binary({}, {&G::vpsrlvd, &G::vpsrlvq}, false); break;
      case VectorOp::shift_right_signed: binary({}, {&G::vpsravd}, false); break;
      case VectorOp::equal: compare(kEqual); break;
      case VectorOp::not_equal: compare(kNotEqual); break;
      case VectorOp::less: compare(kLess); break;
      case VectorOp::less_equal: compare(kLessEqual); break;
      case VectorOp::select: select(); break;
      case VectorOp::convert: convert(); break;
      case VectorOp::swap: swap(); break;
      case VectorOp::pair_sums: binary({&G::vhaddps, &G::vhaddpd}, {}, false); break;
      case VectorOp::call: call(); break;
      case VectorOp::patch: patch(); break;
      case VectorOp::loop_begin:
        registers_.enter_loop(loop());
        frame_.begin_loop(loop());
        break;
      case VectorOp::loop_end:
        frame_.end_loop(loop());
        registers_.leave_loop();
        break;
    }
  }

  /// A `patch`, with the registers of its result, operand and mask, and the end of its branch.
  struct SlowPath {
    const VectorInstruction* patch;
    std::array<int, 3> held;
    std::size_t resume;
  };

  const Code& code_;
  CodeGenerator out_;
  Frame frame_;
  Registers registers_;
  const VectorInstruction* now_ = nullptr;
  std::vector<SlowPath> slow_paths_;
};

}  // namespace
}  // namespace x86

std::size_t encode(const Code& code, std::vector<std::uint8_t>& bytes) {
  // Left uninitialised, so only the pages that are written cost anything.
  const std::size_t room = x86::kMostBytesEach * (code.instructions.size() + code.constants.size() +
                                                  code.cursor_count * (1 + code.loops.size()) + 4);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const auto buffer = std::make_unique_for_overwrite<std::uint8_t[]>(room);
  const auto [entry, end] = x86::Encoder(code, {buffer.get(), room}).run();
  bytes.insert(bytes.end(), buffer.get(), buffer.get() + end);
  return bytes.size() - end + entry;
}

}  // namespace jiffy::native
