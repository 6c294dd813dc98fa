// Selects NEON instructions for vector code.

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "backend/native/arm64/control.hpp"
#include "backend/native/arm64/frame.hpp"
#include "backend/native/arm64/transfer.hpp"
#include "backend/native/helper.hpp"
#include "backend/native/machine.hpp"
#include "backend/native/registers.hpp"
#include "base/fail.hpp"
#include "base/per_thread.hpp"

namespace jiffy::native {
namespace arm64 {
namespace {

using UnaryForm = void (MacroAssembler::*)(const VRegister&, const VRegister&);
using BinaryForm = void (MacroAssembler::*)(const VRegister&, const VRegister&, const VRegister&);

/// `patch_lanes`, for a mask that has four bits for each byte of a lane.
void patch_narrowed(std::array<Constant, 3>* vectors, graph::ScalarFunction function,
                    std::size_t count, std::size_t bytes, std::uint64_t narrowed) {
  unsigned mask = 0;
  for (std::size_t lane = 0; lane < count; ++lane) {
    mask |= static_cast<unsigned>(narrowed >> (4 * bytes * lane) & 1) << lane;
  }
  patch_lanes(vectors, function, count, bytes, mask);
}

/// For each value: whether it is a broadcast element that is only ever a factor of an `fma`. NEON
/// multiplies by one lane, so a contraction need not spread it.
std::vector<bool> find_lone_factors(const Code& code) {
  std::vector<bool> is_lone(code.values.size());
  for (const VectorInstruction& each : code.instructions) {
    const auto [a, b, c] = each.operands;
    if (each.op == VectorOp::load) {
      is_lone[each.result] = each.stride == 0;
    } else if (each.op == VectorOp::fma) {
      if (is_lone[b]) is_lone[a] = false;
      is_lone[c] = false;
    } else {
      for (const Value operand : each.operands) {
        if (operand != kNoValue) is_lone[operand] = false;
      }
    }
  }
  return is_lone;
}

class Encoder final : Registers::Mover {
 public:
  Encoder(const Code& code, std::size_t origin)
      : code_(code),
        is_lone_factor_(find_lone_factors(code)),
        control_(code, frame_, out_, origin) {}

  /// Appends the instructions.
  void run(std::vector<std::uint8_t>& bytes) {
    out_.Reset();
    for (std::size_t at = 0; at < code_.instructions.size(); ++at) {
      now_ = &code_.instructions[at];
      registers_.begin(at);
      select_instructions();
      registers_.end();
    }
    control_.bind_exit();
    frame_.leave(registers_.slot_count());
    out_.FinalizeCode(MacroAssembler::kUnreachable);
    const std::ptrdiff_t entry = out_.GetCursorOffset();
    frame_.enter();
    out_.FinalizeCode(MacroAssembler::kUnreachable);
    const auto* first = out_.GetBuffer()->GetStartAddress<const std::uint8_t*>();
    bytes.insert(bytes.end(), first + entry, first + out_.GetCursorOffset());
    bytes.insert(bytes.end(), first, first + entry);
  }

 private:
  struct Operands {
    VRegister to, a, b, c;
  };

  MemOperand home(Value value) const {
    const std::int32_t constant = code_.values[value].constant;
    return constant < 0 ? frame_.spill_slot(registers_.slot_of(value)) : Frame::constant(constant);
  }

  void reload(int reg, Value value) override {
    const VRegister to = frame_.vector(reg);
    code_.is_zero(value) ? out_.Movi(to.V2D(), 0) : out_.Ldr(to, home(value));
  }

  void spill(Value value, int reg) override { out_.Str(frame_.vector(reg), home(value)); }

  Value operand(std::size_t position) const { return now_->operands[position]; }
  VRegister read(Value value) { return frame_.vector(registers_.read(value)); }
  VRegister write() { return frame_.vector(registers_.write()); }
  std::int64_t lane_bytes() const { return bytes_of(now_->lane); }
  VRegister typed(const VRegister& reg) const { return lanes(reg, lane_bytes()); }

  /// The instruction's registers, in lanes of a size. The result may share an operand's.
  Operands allocate(std::int64_t size, std::int64_t bytes = kVectorBytes) {
    std::array<VRegister, 3> inputs;
    for (const Value value : now_->operands) {
      if (value != kNoValue) registers_.find(value);
    }
    for (std::size_t at = 0; at < 3 && operand(at) != kNoValue; ++at) {
      inputs[at] = lanes(read(operand(at)), size, bytes);
    }
    return {lanes(write(), size, bytes), inputs[0], inputs[1], inputs[2]};
  }

  void move(const VRegister& to, const VRegister& from) {
    if (!to.Aliases(from)) out_.Mov(to.V16B(), from.V16B());
  }

  void unary(UnaryForm form) {
    const auto [to, a, b, c] = allocate(lane_bytes());
    (out_.*form)(to, a);
  }

  void binary(BinaryForm on_floats, BinaryForm on_integers, bool reversed = false) {
    const auto [to, a, b, c] = allocate(lane_bytes());
    (out_.*(is_float(now_->lane) ? on_floats : on_integers))(to, reversed ? b : a,
                                                             reversed ? a : b);
  }

  void bitwise(BinaryForm form) {
    const auto [to, a, b, c] = allocate(1);
    (out_.*form)(to, b, a);
  }

  void choose(const VRegister& to, const VRegister& mask, const VRegister& yes,
              const VRegister& no) {
    if (to.Aliases(no)) {
      out_.Bit(to.V16B(), yes.V16B(), mask.V16B());
    } else if (to.Aliases(yes)) {
      out_.Bif(to.V16B(), no.V16B(), mask.V16B());
    } else {
      move(to, mask);
      out_.Bsl(to.V16B(), yes.V16B(), no.V16B());
    }
  }

  /// NEON's own maximum and minimum of floats treat NaNs and zeros otherwise.
  void extreme(bool greater) {
    const auto [to, a, b, c] = allocate(lane_bytes());
    if (is_float(now_->lane)) {
      out_.Fcmgt(typed(scratch()), greater ? a : b, greater ? b : a);
      choose(to, scratch(), a, b);
    } else {
      greater ? out_.Smax(to, a, b) : out_.Smin(to, a, b);
    }
  }

  void multiply_low_halves() {
    const auto [to, a, b, c] = allocate(8);
    out_.Xtn(scratch().V2S(), a);
    out_.Xtn(other_scratch().V2S(), b);
    out_.Umull(to, scratch().V2S(), other_scratch().V2S());
  }

  void fma() {
    auto [a, b, c] = now_->operands;
    if (is_lone_factor_[a]) std::swap(a, b);
    for (const Value value : now_->operands) registers_.find(value);
    const VRegister x = typed(read(a));
    const VRegister y = read(b);
    const VRegister total = read(c);
    const bool spoils_factor = now_->op == VectorOp::fms && (c == a || c == b);
    const VRegister to = typed(frame_.vector(registers_.is_expendable(c) && !spoils_factor
                                                 ? registers_.write_over(c)
                                                 : registers_.write_fresh()));
    now_->op == VectorOp::fms ? out_.Fneg(to, typed(total)) : move(to, total);
    if (now_->op == VectorOp::fnma) {
      out_.Fmls(to, x, typed(y));
    } else if (is_lone_factor_[b]) {
      out_.Fmla(to, x, scalar(y, lane_bytes()), 0);
    } else {
      out_.Fmla(to, x, typed(y));
    }
  }

  /// A shift's count, if it is the same constant in every lane, and one that an instruction holds.
  std::optional<int> immediate_count() const {
    const std::int32_t at = code_.values[operand(1)].constant;
    if (at < 0) return std::nullopt;
    const std::byte* bytes = code_.constants[static_cast<std::size_t>(at)].data();
    const Bits count = load_bits(bytes, is_wide(now_->lane) ? uint64 : uint32);
    const bool is_uniform = std::equal(bytes + lane_bytes(), bytes + kVectorBytes, bytes);
    if (!is_uniform || count == 0 || std::cmp_greater_equal(count, 8 * lane_bytes()))
      return std::nullopt;
    return static_cast<int>(count);
  }

  void shift() {
    const bool is_left = now_->op == VectorOp::shift_left;
    const bool is_signed = now_->op == VectorOp::shift_right_signed;
    if (const std::optional<int> count = immediate_count()) {
      const VRegister from = typed(read(operand(0)));
      const VRegister to = typed(write());
      is_left     ? out_.Shl(to, from, *count)
      : is_signed ? out_.Sshr(to, from, *count)
                  : out_.Ushr(to, from, *count);
      return;
    }
    // NEON reads only a count's low byte, as signed, so a saturating shift first limits it to 127.
    const auto [to, a, b, c] = allocate(lane_bytes());
    const VRegister count = typed(scratch());
    const auto spare = static_cast<int>(8 * lane_bytes() - 7);
    out_.Uqshl(count, b, spare);
    out_.Ushr(count, count, spare);
    if (!is_left) out_.Neg(count, count);
    is_signed ? out_.Sshl(to, a, count) : out_.Ushl(to, a, count);
  }

  void convert() {
    const Lane from = now_->lane;
    const Lane into = code_.values[now_->result].lane;
    const auto [to, a, b, c] = allocate(lane_bytes());
    if (from == Lane::f32) {
      into == Lane::i32 ? out_.Fcvtzs(to, a) : out_.Fcvtl(to.V2D(), a.V2S());
    } else if (from == Lane::f64 && into == Lane::f32) {
      out_.Fcvtn(to.V2S(), a);
    } else if (is_wide(from)) {
      if (from == Lane::f64) out_.Fcvtzs(to, a);
      out_.Xtn(to.V2S(), from == Lane::f64 ? to : a);
    } else if (into == Lane::f32) {
      out_.Scvtf(to, a);
    } else {
      out_.Sxtl(to.V2D(), a.V2S());
      if (into == Lane::f64) out_.Scvtf(to.V2D(), to.V2D());
    }
  }

  void swap() {
    const auto [to, a, b, c] = allocate(4);
    now_->stride == 4 ? out_.Rev64(to, a) : out_.Ext(to.V16B(), a.V16B(), a.V16B(), 8);
  }

  void permute() {
    const Constant& words =
        code_.constants[static_cast<std::size_t>(code_.values[operand(1)].constant)];
    const auto source = [&](std::int64_t lane) {
      const Bits index = load_bits(&words[static_cast<std::size_t>(lane * lane_bytes())], uint32);
      return static_cast<int>(4 * static_cast<std::int64_t>(index) / lane_bytes());
    };
    VRegister from = typed(read(operand(0)));
    const VRegister to = typed(write());
    SmallVector<int, 4> others;
    for (int lane = 1; lane * lane_bytes() < kVectorBytes; ++lane) {
      if (source(lane) != source(0)) others.push_back(lane);
    }
    if (!others.empty() && to.Aliases(from)) {
      move(scratch(), from);
      from = typed(scratch());
    }
    out_.Dup(to, from, source(0));
    for (const int lane : others) out_.Ins(to, lane, from, source(lane));
  }

  /// Moves the first 64 bits of the operand, if there is one, to `word()`.
  void read_word() {
    if (operand(0) == kNoValue) return;
    out_.Fmov(word(), read(operand(0)).D());
    registers_.release_operands();
  }

  void alternate_lanes(bool odd) {
    const auto [to, a, b, c] = allocate(lane_bytes(), now_->count * lane_bytes());
    odd ? out_.Uzp2(to, a, b) : out_.Uzp1(to, a, b);
  }

  void spread(const XRegister& number) {
    out_.Dup(typed(write()), is_wide(now_->lane) ? number.X() : number.W());
  }

  void address() {
    out_.ComputeAddress(word(), frame_.address(now_->cursor, now_->offset));
    spread(word());
  }

  template <class Helper>
  void call_helper(Helper* helper, const VRegister& result) {
    frame_.call_helper(reinterpret_cast<std::uintptr_t>(helper),
                       code_.helpers[static_cast<std::size_t>(now_->offset)], now_->count,
                       lane_bytes());
    out_.Ldr(result.Q(), Frame::helper_vector(0));
  }

  void call() {
    for (std::size_t at = 0; at < 3 && operand(at) != kNoValue; ++at) {
      out_.Str(read(operand(at)), Frame::helper_vector(at));
    }
    const VRegister to = write();
    out_.Mov(word(), static_cast<std::uint64_t>(bytes_of(code_.values[now_->result].lane)));
    call_helper(call_on_lanes, to);
  }

  void patch() {
    const auto [to, fast, argument, mask] = allocate(4);
    out_.Xtn(scratch().V4H(), mask);
    out_.Fmov(word(), scratch().D());
    out_.Tst(word(), static_cast<std::int64_t>(~Bits{0} >> (64 - 4 * lane_bytes() * now_->count)));
    move(other_scratch(), argument);
    move(to, fast);
    vixl::aarch64::Label done;
    out_.B(&done, vixl::aarch64::eq);
    out_.Str(to.Q(), Frame::helper_vector(0));
    out_.Str(other_scratch(), Frame::helper_vector(1));
    call_helper(patch_narrowed, to);
    out_.Bind(&done);
  }

  void select_instructions() {
    using M = MacroAssembler;
    switch (now_->op) {
      case VectorOp::load:
        load(*now_, write(), !is_lone_factor_[now_->result], frame_, out_);
        break;
      case VectorOp::gather: {
        const auto indices =
            operand(0) == kNoValue ? std::nullopt : std::optional(read(operand(0)));
        gather(*now_, frame_.vector(registers_.write_fresh()), indices, frame_, out_);
        break;
      }
      case VectorOp::store: store(*now_, read(operand(0)), frame_, out_); break;
      case VectorOp::prefetch:
        out_.Prfm(vixl::aarch64::PLDL1KEEP, frame_.address(now_->cursor, now_->offset));
        break;
      case VectorOp::address: address(); break;
      case VectorOp::poll:
      case VectorOp::delegate: control_.call_host(*now_); break;
      case VectorOp::on_words: integers_.compute(*now_); break;
      case VectorOp::to_word:
        read_word();
        frame_.set_cursor(now_->cursor, word());
        break;
      case VectorOp::from_word: spread(integers_.in_register({now_->cursor}, word())); break;
      case VectorOp::load_word: integers_.load(*now_); break;
      case VectorOp::store_word: integers_.store(*now_); break;
      case VectorOp::fetch:
      case VectorOp::point:
      case VectorOp::publish: control_.move_pointer(*now_); break;
      case VectorOp::locate: control_.locate(*now_); break;
      case VectorOp::launch:
        registers_.evict_all();
        control_.launch(*now_);
        break;
      case VectorOp::copy: {
        const std::optional<int> from = registers_.find(operand(0));
        from ? move(write(), frame_.vector(*from)) : reload(registers_.write(), operand(0));
        break;
      }
      case VectorOp::add: binary(&M::Fadd, &M::Add); break;
      case VectorOp::subtract: binary(&M::Fsub, &M::Sub); break;
      case VectorOp::multiply:
        now_->lane == Lane::i64 ? multiply_low_halves() : binary(&M::Fmul, &M::Mul);
        break;
      case VectorOp::divide: binary(&M::Fdiv, &M::Fdiv); break;
      case VectorOp::sqrt: unary(&M::Fsqrt); break;
      case VectorOp::floor: unary(&M::Frintm); break;
      case VectorOp::round: unary(&M::Frintn); break;
      case VectorOp::truncate: unary(&M::Frintz); break;
      case VectorOp::fma:
      case VectorOp::fnma:
      case VectorOp::fms: fma(); break;
      case VectorOp::greater_of: extreme(true); break;
      case VectorOp::lesser_of: extreme(false); break;
      case VectorOp::bit_and: bitwise(&M::And); break;
      case VectorOp::bit_or: bitwise(&M::Orr); break;
      case VectorOp::bit_xor: bitwise(&M::Eor); break;
      case VectorOp::and_not: bitwise(&M::Bic); break;
      case VectorOp::shift_left:
      case VectorOp::shift_right:
      case VectorOp::shift_right_signed: shift(); break;
      case VectorOp::rotate_left: fail_internally("NEON is given shifts", __FILE__, __LINE__);
      case VectorOp::equal: binary(&M::Fcmeq, &M::Cmeq); break;
      case VectorOp::not_equal: {
        binary(&M::Fcmeq, &M::Cmeq);
        const VRegister mask = write().V16B();
        out_.Mvn(mask, mask);
        break;
      }
      case VectorOp::less: binary(&M::Fcmgt, &M::Cmgt, true); break;
      case VectorOp::less_equal: binary(&M::Fcmge, &M::Cmge, true); break;
      case VectorOp::select: {
        const auto [to, mask, yes, no] = allocate(1);
        choose(to, mask, yes, no);
        break;
      }
      case VectorOp::convert: convert(); break;
      case VectorOp::swap: swap(); break;
      case VectorOp::permute: permute(); break;
      case VectorOp::even_lanes: alternate_lanes(false); break;
      case VectorOp::odd_lanes: alternate_lanes(true); break;
      case VectorOp::call: call(); break;
      case VectorOp::patch: patch(); break;
      case VectorOp::loop_begin:
        read_word();
        registers_.enter_loop(code_.loop_of(*now_));
        control_.begin_loop(*now_);
        break;
      case VectorOp::loop_end:
        read_word();
        registers_.leave_loop();
        control_.end_loop(*now_);
        break;
    }
  }

  const Code& code_;
  std::vector<bool> is_lone_factor_;
  /// A new one would map its buffer afresh.
  MacroAssembler& out_ = per_thread<MacroAssembler>();
  Frame frame_{code_, out_};
  Integers integers_{code_, frame_, out_};
  Control control_;
  Registers registers_{code_, kAllocatedVectors, *this};
  const VectorInstruction* now_ = nullptr;
};

}  // namespace
}  // namespace arm64

std::size_t encode(Code& code, const schedule::Target& /*target*/,
                   std::vector<std::uint8_t>& bytes) {
  bytes.resize(static_cast<std::size_t>(round_up(std::ssize(bytes), arm64::kVectorBytes)));
  const std::size_t origin = bytes.size();
  for (const Constant& constant : code.constants) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(constant.data());
    bytes.insert(bytes.end(), first, first + arm64::kVectorBytes);
  }
  const std::size_t entry = bytes.size();
  arm64::Encoder(code, origin).run(bytes);
  return entry;
}

}  // namespace jiffy::native
