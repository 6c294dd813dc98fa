#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "backend/native/registers.hpp"
#include "backend/native/x86/frame.hpp"
#include "backend/native/x86/opmasks.hpp"

namespace jiffy::native::x86 {

/// Only AVX-512 has more than 16.
constexpr bool is_avx512(int register_count) { return register_count > 16; }

/// A kernel's machine code so far, and where its values are. The constants lie at its start.
struct Assembler final : Registers::Mover {
  Assembler(const Code& vector_code, int register_count, std::span<std::uint8_t> buffer)
      : code(vector_code),
        out(buffer.size(), buffer.data()),
        frame(code, out),
        registers(code, register_count, *this) {
    if (is_avx512(register_count)) opmasks.emplace(code, out);
  }

  bool has_avx512() const { return opmasks.has_value(); }

  Xbyak::Ymm vector(int reg) const { return sized(reg, code.vector_bytes); }
  Xbyak::Ymm half(int reg) const { return sized(reg, code.vector_bytes / 2); }
  Xbyak::Ymm read(Value value) { return vector(registers.read(value)); }
  Xbyak::Ymm write() { return vector(registers.write()); }

  /// The mask's own register, or else the scratch one.
  Xbyak::Opmask read_opmask(Value mask) {
    if (const auto kept = opmasks->find(mask)) return *kept;
    is_wide(code.values[mask].lane) ? out.vpmovq2m(k1, read(mask)) : out.vpmovd2m(k1, read(mask));
    return k1;
  }

  Xbyak::Address home(Value value) const {
    const std::int32_t constant = code.values[value].constant;
    if (constant < 0) return ptr[frame.spill_slot(registers.slot_of(value))];
    const void* place = out.getCode() + static_cast<std::size_t>(constant) * code.vector_bytes;
    return ptr[rip + place];
  }

  /// Calls `emit` with the value's register, or else its home.
  template <class Emit>
  void from_anywhere(Value value, Emit emit) {
    if (const auto reg = registers.find(value)) {
      emit(vector(*reg));
    } else {
      emit(home(value));
    }
  }

  void reload(int reg, Value value) override {
    if (code.is_zero(value)) {
      out.vxorps(Xbyak::Xmm(reg), Xbyak::Xmm(reg), Xbyak::Xmm(reg));
    } else {
      out.vmovaps(vector(reg), home(value));
    }
  }

  void spill(Value value, int reg) override { out.vmovaps(home(value), vector(reg)); }

  const Code& code;
  Xbyak::CodeGenerator out;
  Frame frame;
  Registers registers;
  std::optional<Opmasks> opmasks;
};

}  // namespace jiffy::native::x86
