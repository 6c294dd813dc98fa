// Selects instructions for vector code. AVX2 and AVX-512 share most of them, and Xbyak takes the
// longer encoding when a register needs it.

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "backend/native/machine.hpp"
#include "backend/native/x86/assembler.hpp"
#include "backend/native/x86/control.hpp"
#include "backend/native/x86/rotations.hpp"
#include "backend/native/x86/scalar_calls.hpp"
#include "backend/native/x86/transfer.hpp"

namespace jiffy::native {
namespace x86 {
namespace {

using Xbyak::CodeGenerator;
using Xbyak::Operand;
using Xbyak::Opmask;
using Xbyak::Xmm;
using Xbyak::Ymm;

constexpr std::size_t kCacheLine = 64;

/// More than a kernel's constants and code can take.
std::size_t most_bytes(const Code& code) {
  constexpr std::size_t kInstructionWithSpills = 128;
  constexpr std::size_t kCursorsMove = 64;
  constexpr std::size_t kOneLanesMove = 64;
  constexpr std::size_t kEveryRegistersMove = 1024;
  std::size_t total =
      kEveryRegistersMove * (3 + code.helpers.size() + code.calls.size() + 2 * code.loops.size()) +
      kInstructionWithSpills * code.checks.size() +
      kCursorsMove * code.cursor_count * (1 + code.loops.size()) +
      code.vector_bytes * code.constants.size();
  for (const VectorInstruction& instruction : code.instructions) {
    total += kInstructionWithSpills +
             (code.moves_in_pieces(instruction) ? kOneLanesMove * instruction.count : 0);
  }
  return total;
}

/// An operation's instruction for each Lane. Xbyak spells the middle operand in two ways.
using FloatForm = void (CodeGenerator::*)(const Xmm&, const Operand&, const Operand&);
using IntegerForm = void (CodeGenerator::*)(const Xmm&, const Xmm&, const Operand&);

template <class Form>
struct Widths {
  Form narrow = nullptr;
  Form wide = nullptr;

  Form of(Lane lane) const { return is_wide(lane) ? wide : narrow; }
};

class Encoder {
 public:
  Encoder(const Code& code, int register_count, std::span<std::uint8_t> buffer, std::size_t origin)
      : code_(code), assembler_(code, register_count, buffer), control_(assembler_, origin) {
    for (const Constant& constant : code.constants) {
      std::memcpy(&buffer[out_.getSize()], constant.data(), code.vector_bytes);
      out_.setSize(out_.getSize() + code.vector_bytes);
    }
  }

  /// Returns where the code starts in the buffer, and where it ends.
  std::pair<std::size_t, std::size_t> run() {
    out_.nop(-out_.getSize() % kCacheLine);
    const std::size_t entry = out_.getSize();
    frame_.enter();
    if (opmasks_) opmasks_->set_prefixes();
    for (std::size_t at = 0; at < code_.instructions.size(); ++at) {
      now_ = &code_.instructions[at];
      const bool is_folded = folds_into_next(at);
      if (is_folded) ++at;
      registers_.begin(at);
      is_folded ? fma_from_memory() : select_instructions();
      registers_.end();
    }
    const std::size_t exit = out_.getSize();
    frame_.leave(registers_.slot_count());
    calls_.write_slow_paths();
    control_.write_slow_paths(exit);
    out_.nop(-out_.getSize() % kCacheLine);
    return {entry, out_.getSize()};
  }

 private:
  Value operand(std::size_t position) const { return now_->operands[position]; }
  bool wide() const { return is_wide(now_->lane); }
  Ymm vector(int reg) const { return assembler_.vector(reg); }
  Ymm read(Value value) { return assembler_.read(value); }

  /// Calls `emit(result, source)`, where the source is the value's register or its home.
  template <class Emit>
  void unary(Value value, Emit emit) {
    assembler_.from_anywhere(value,
                             [&](const Operand& source) { emit(assembler_.write(), source); });
  }

  /// Calls `emit(result, a, b)`. Only b may be in memory.
  template <class Emit>
  void binary(Value a, Value b, Emit emit) {
    registers_.find(b);
    const Ymm left = read(a);
    unary(b, [&](const Ymm& to, const Operand& right) { emit(to, left, right); });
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

  /// Whether a comparison can take AVX2's form, whose result comes some cycles sooner.
  bool suits_short_form() {
    const auto is_low = [&](Value value) { return registers_.read(value) < 16; };
    return code_.vector_bytes == 32 && is_low(operand(0)) && is_low(operand(1)) &&
           registers_.has_free_below(16);
  }

  void compare(std::uint8_t predicate) {
    if (opmasks_ && !suits_short_form()) {
      compare_to_opmask(predicate);
    } else if (is_float(now_->lane)) {
      binary(operand(0), operand(1), [&](const Ymm& to, const Ymm& a, const Operand& b) {
        wide() ? out_.vcmppd(to, a, b, predicate) : out_.vcmpps(to, a, b, predicate);
      });
    } else if (now_->op == VectorOp::equal) {
      binary({}, {&CodeGenerator::vpcmpeqd, &CodeGenerator::vpcmpeqq}, true);
    } else {
      binary(operand(1), operand(0), [&](const Ymm& to, const Ymm& b, const Operand& a) {
        wide() ? out_.vpcmpgtq(to, b, a) : out_.vpcmpgtd(to, b, a);
      });
    }
  }

  void compare_to_opmask(std::uint8_t predicate) {
    const auto kept = opmasks_->keep(static_cast<std::size_t>(now_ - code_.instructions.data()));
    const Opmask mask = kept.value_or(k1);
    registers_.find(operand(1));
    const Ymm a = read(operand(0));
    assembler_.from_anywhere(operand(1), [&](const Operand& b) {
      if (is_float(now_->lane)) {
        wide() ? out_.vcmppd(mask, a, b, predicate) : out_.vcmpps(mask, a, b, predicate);
      } else {
        wide() ? out_.vpcmpq(mask, a, b, predicate) : out_.vpcmpd(mask, a, b, predicate);
      }
    });
    if (kept) return;
    wide() ? out_.vpmovm2q(assembler_.write(), mask) : out_.vpmovm2d(assembler_.write(), mask);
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
    const Ymm to = vector(in_place ? registers_.write_over(target) : registers_.write_fresh());
    if (!in_place)
      source ? out_.vmovaps(to, vector(*source)) : assembler_.reload(to.getIdx(), target);
    // Onto a factor and then onto the addend, in the order of the operations.
    static constexpr auto kForms = std::to_array<Widths<IntegerForm>>({
        {&CodeGenerator::vfmadd213ps, &CodeGenerator::vfmadd213pd},
        {&CodeGenerator::vfmadd231ps, &CodeGenerator::vfmadd231pd},
        {&CodeGenerator::vfnmadd213ps, &CodeGenerator::vfnmadd213pd},
        {&CodeGenerator::vfnmadd231ps, &CodeGenerator::vfnmadd231pd},
        {&CodeGenerator::vfmsub213ps, &CodeGenerator::vfmsub213pd},
        {&CodeGenerator::vfmsub231ps, &CodeGenerator::vfmsub231pd},
    });
    const auto kind = static_cast<std::size_t>(now_->op) - static_cast<std::size_t>(VectorOp::fma);
    const Widths<IntegerForm>& forms = kForms.at(2 * kind + (onto_factor ? 0 : 1));
    if (last_reg) {
      (out_.*forms.of(now_->lane))(to, factor, vector(*last_reg));
    } else {
      (out_.*forms.of(now_->lane))(to, factor, assembler_.home(last));
    }
  }

  /// Whether it is a load that only the next instruction uses, as it adds a product to its total.
  bool folds_into_next(std::size_t at) const {
    if (now_->op != VectorOp::load || !is_float(now_->lane) || is_half(now_->memory)) return false;
    if (now_->stride == 0 ? !assembler_.has_avx512() : code_.moves_in_pieces(*now_)) return false;
    if (registers_.last_use(now_->result) != at + 1) return false;
    const VectorInstruction& next = now_[1];
    return next.op == VectorOp::fma && next.operands[2] == next.result &&
           next.operands[0] != next.operands[1];
  }

  void fma_from_memory() {
    const VectorInstruction& load = *now_++;
    registers_.find(now_->result);
    const Ymm factor = read(operand(operand(0) == load.result ? 1 : 0));
    const Ymm total = read(now_->result);
    const Xbyak::Address term =
        (load.stride == 0 ? ptr_b : ptr)[frame_.address(load.cursor, load.offset)];
    wide() ? out_.vfmadd231pd(total, factor, term) : out_.vfmadd231ps(total, factor, term);
  }

  void copy() {
    const Value value = operand(0);
    const auto from = registers_.find(value);
    const int to = registers_.write();
    if (from == to) return;
    from && !code_.is_zero(value) ? out_.vmovaps(vector(to), vector(*from))
                                  : assembler_.reload(to, value);
  }

  /// `vpternlog` overwrites one of its operands, as an FMA does, and a table says which is which.
  void select_bits() {
    constexpr std::array<std::uint8_t, 3> kTables = {0xca, 0xe2, 0xb8};
    const auto& all = now_->operands;
    for (const Value value : all) read(value);
    const auto* spare =
        std::ranges::find_if(all, [&](Value value) { return registers_.is_expendable(value); });
    const auto at = static_cast<std::size_t>(spare == all.end() ? 0 : spare - all.begin());
    const Ymm first = read(all[at]);
    const Ymm second = read(all[at == 0 ? 1 : 0]);
    const Ymm third = read(all[at == 2 ? 1 : 2]);
    const Ymm to =
        vector(spare == all.end() ? registers_.write_fresh() : registers_.write_over(*spare));
    if (to != first) out_.vmovaps(to, first);
    out_.vpternlogd(to, second, third, kTables[at]);
  }

  void select() {
    registers_.find(operand(1));
    registers_.find(operand(2));
    if (opmasks_ && !opmasks_->find(operand(0))) {
      select_bits();
    } else if (opmasks_) {
      const Opmask mask = assembler_.read_opmask(operand(0));
      binary(operand(2), operand(1), [&](const Ymm& to, const Ymm& no, const Operand& yes) {
        wide() ? out_.vblendmpd(to | mask, no, yes) : out_.vblendmps(to | mask, no, yes);
      });
    } else {
      const Ymm mask = read(operand(0));
      binary(operand(2), operand(1), [&](const Ymm& to, const Ymm& no, const Operand& yes) {
        out_.vblendvps(to, no, yes, mask);
      });
    }
  }

  /// `bit_and` or `and_not`, whose first operand may be an opmask.
  void clear_bits(bool inverts) {
    const auto mask = opmasks_ ? opmasks_->find(operand(0)) : std::nullopt;
    if (!mask) {
      const FloatForm form = inverts ? &CodeGenerator::vandnps : &CodeGenerator::vandps;
      binary({form, form}, {}, !inverts);
      return;
    }
    unary(operand(1), [&](const Ymm& to, const Operand& x) {
      if (inverts) {
        if (x != to) out_.vmovaps(to, x);
        wide() ? out_.vxorpd(to | *mask, to, to) : out_.vxorps(to | *mask, to, to);
      } else {
        wide() ? out_.vmovapd(to | *mask | T_z, x) : out_.vmovaps(to | *mask | T_z, x);
      }
    });
  }

  void round(std::uint8_t mode) {
    unary(operand(0), [&](const Ymm& to, const Operand& x) {
      if (assembler_.has_avx512()) {
        wide() ? out_.vrndscalepd(to, x, mode) : out_.vrndscaleps(to, x, mode);
      } else {
        wide() ? out_.vroundpd(to, x, mode) : out_.vroundps(to, x, mode);
      }
    });
  }

  void convert() {
    const Lane from = now_->lane;
    const Lane to = code_.values[now_->result].lane;
    const auto part = [&](int reg, Lane lane, Lane other) {
      return !is_wide(lane) && is_wide(other) ? assembler_.half(reg) : vector(reg);
    };
    const Ymm source = part(registers_.read(operand(0)), from, to);
    const Ymm result = part(registers_.write(), to, from);
    if (from == Lane::f32) {
      to == Lane::i32 ? out_.vcvttps2dq(result, source) : out_.vcvtps2pd(result, source);
    } else if (from == Lane::f64) {
      to == Lane::i32 ? out_.vcvttpd2dq(result, source) : out_.vcvtpd2ps(result, source);
    } else if (from == Lane::i64 && assembler_.has_avx512()) {
      out_.vpmovqd(result, source);
    } else if (from == Lane::i64) {
      const Ymm whole = vector(result.getIdx());
      out_.vpshufd(whole, source, 0b1000);
      out_.vpermq(whole, whole, 0b1000);
    } else if (to == Lane::i64) {
      out_.vpmovsxdq(result, source);
    } else {
      to == Lane::f32 ? out_.vcvtdq2ps(result, source) : out_.vcvtdq2pd(result, source);
    }
  }

  void swap() {
    constexpr std::uint8_t kNeighbours = 0b10110001;
    constexpr std::uint8_t kPairs = 0b01001110;
    const Ymm source = read(operand(0));
    const Ymm result = assembler_.write();
    if (now_->stride < 16) {
      out_.vshufps(result, source, source, now_->stride == 4 ? kNeighbours : kPairs);
    } else if (assembler_.has_avx512()) {
      out_.vshuff32x4(result, source, source, now_->stride == 16 ? kNeighbours : kPairs);
    } else {
      out_.vperm2f128(result, source, source, 1);
    }
  }

  void alternate_lanes(bool odd) {
    binary(operand(0), operand(1), [&](const Ymm& to, const Ymm& a, const Operand& b) {
      if (wide()) {
        odd ? out_.vunpckhpd(to, a, b) : out_.vunpcklpd(to, a, b);
      } else {
        out_.vshufps(to, a, b, odd ? 0b11011101 : 0b10001000);
      }
    });
  }

  void address() {
    const Ymm result = assembler_.write();
    const Xmm low(result.getIdx());
    out_.lea(rax, ptr[frame_.address(now_->cursor, now_->offset)]);
    out_.vmovq(low, rax);
    wide() ? out_.vpbroadcastq(result, low) : out_.vpbroadcastd(result, low);
  }

  void select_instructions() {
    using G = CodeGenerator;
    // The predicates of vcmpps and vpcmpd. Only "not equal" holds for a NaN.
    enum : std::uint8_t { kEqual = 0, kLess = 1, kLessEqual = 2, kNotEqual = 4 };
    enum : std::uint8_t { kToNearest = 8, kDown = 9, kTowardZero = 11 };

    switch (now_->op) {
      case VectorOp::load:
      case VectorOp::gather: Transfer(*now_, assembler_).load(); break;
      case VectorOp::store: Transfer(*now_, assembler_).store(); break;
      case VectorOp::prefetch:
        out_.prefetcht0(out_.ptr[frame_.address(now_->cursor, now_->offset)]);
        break;
      case VectorOp::address: address(); break;
      case VectorOp::poll:
      case VectorOp::delegate: control_.call_host(*now_); break;
      case VectorOp::on_words: integers_.compute(*now_); break;
      case VectorOp::to_word: integers_.to_word(*now_); break;
      case VectorOp::from_word: integers_.from_word(*now_); break;
      case VectorOp::load_word: integers_.load(*now_); break;
      case VectorOp::store_word: integers_.store(*now_); break;
      case VectorOp::fetch:
      case VectorOp::point:
      case VectorOp::publish: control_.move_pointer(*now_); break;
      case VectorOp::locate: control_.locate(*now_); break;
      case VectorOp::launch: control_.launch(*now_); break;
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
        unary(operand(0), [&](const Ymm& to, const Operand& x) {
          wide() ? out_.vsqrtpd(to, x) : out_.vsqrtps(to, x);
        });
        break;
      case VectorOp::floor: round(kDown); break;
      case VectorOp::round: round(kToNearest); break;
      case VectorOp::truncate: round(kTowardZero); break;
      case VectorOp::fma:
      case VectorOp::fnma:
      case VectorOp::fms: fma(); break;
      case VectorOp::greater_of: binary({&G::vmaxps, &G::vmaxpd}, {&G::vpmaxsd}, false); break;
      case VectorOp::lesser_of: binary({&G::vminps, &G::vminpd}, {&G::vpminsd}, false); break;
      case VectorOp::bit_and: clear_bits(false); break;
      case VectorOp::bit_or: binary({&G::vorps, &G::vorps}, {}, true); break;
      case VectorOp::bit_xor: binary({&G::vxorps, &G::vxorps}, {}, true); break;
      case VectorOp::and_not: clear_bits(true); break;
      case VectorOp::shift_left: binary({}, {&G::vpsllvd, &G::vpsllvq}, false); break;
      case VectorOp::shift_right: binary({}, {&G::vpsrlvd, &G::vpsrlvq}, false); break;
      case VectorOp::shift_right_signed: binary({}, {&G::vpsravd}, false); break;
      case VectorOp::rotate_left: binary({}, {&G::vprolvd, &G::vprolvq}, false); break;
      case VectorOp::equal: compare(kEqual); break;
      case VectorOp::not_equal: compare(kNotEqual); break;
      case VectorOp::less: compare(kLess); break;
      case VectorOp::less_equal: compare(kLessEqual); break;
      case VectorOp::select: select(); break;
      case VectorOp::convert: convert(); break;
      case VectorOp::swap: swap(); break;
      case VectorOp::permute:
        binary(operand(1), operand(0), [&](const Ymm& to, const Ymm& indices, const Operand& x) {
          out_.vpermps(to, indices, x);
        });
        break;
      case VectorOp::even_lanes: alternate_lanes(false); break;
      case VectorOp::odd_lanes: alternate_lanes(true); break;
      case VectorOp::call: calls_.call(*now_); break;
      case VectorOp::patch: calls_.patch(*now_); break;
      case VectorOp::loop_begin: control_.begin_loop(*now_); break;
      case VectorOp::loop_end: control_.end_loop(*now_); break;
    }
  }

  const Code& code_;
  Assembler assembler_;
  ScalarCalls calls_{assembler_};
  Integers integers_{assembler_};
  Control control_;
  CodeGenerator& out_ = assembler_.out;
  Frame& frame_ = assembler_.frame;
  Registers& registers_ = assembler_.registers;
  std::optional<Opmasks>& opmasks_ = assembler_.opmasks;
  const VectorInstruction* now_ = nullptr;
};

}  // namespace
}  // namespace x86

std::size_t encode(Code& code, const schedule::Target& target, std::vector<std::uint8_t>& bytes) {
  if (x86::is_avx512(target.vector_registers)) x86::fuse_rotations(code);
  // Left uninitialised, so only the pages that are written cost anything.
  const std::size_t room = x86::most_bytes(code);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  const auto buffer = std::make_unique_for_overwrite<std::uint8_t[]>(room);
  const auto [entry, end] =
      x86::Encoder(code, target.vector_registers, {buffer.get(), room}, bytes.size()).run();
  bytes.insert(bytes.end(), buffer.get(), buffer.get() + end);
  return bytes.size() - end + entry;
}

}  // namespace jiffy::native
