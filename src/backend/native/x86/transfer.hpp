#pragma once

#include <cstdint>
#include <optional>

#include "backend/native/x86/assembler.hpp"

namespace jiffy::native::x86 {

/// Encodes loads and stores. None writes a byte outside its elements, or reads one before the first
/// or after the last.
///
/// A partial vector moves under an opmask, or in pieces of 16, 8 and 4 bytes. AVX2's masked stores
/// are very slow on AMD's cores. AVX-512's stall any load soon afterwards within the whole vector's
/// reach, so they are not for an array that the kernel also reads, nor for the 32-byte vectors of
/// small kernels.
class Transfer {
 public:
  Transfer(const VectorInstruction& instruction, Assembler& assembler);

  void load();
  void store();

  /// Whether this load or store is best done under an opmask, where there are any.
  static bool wants_mask(const VectorInstruction& instruction, const Code& code);

 private:
  Xbyak::RegExp element(int lane);
  /// The mask to move the lanes by one instruction, k0 if that needs none, or else nothing.
  std::optional<Xbyak::Opmask> mask_to_move_at_once() const;
  /// As much of a register as holds the lanes.
  Xbyak::Ymm covering(int reg) const;

  /// Whether it is every second element, as the parts of complex numbers are.
  bool alternates() const;
  /// Fills the register with every other element from lane `first` on.
  void load_alternate(const Xbyak::Xmm& to, int first);
  void store_alternate(int reg);

  void load_narrow_integer(int lane);
  void broadcast(const Xbyak::Ymm& to);
  void load_at_once(const Xbyak::Xmm& to);
  void store_at_once(const Xbyak::Ymm& from, const Xbyak::Opmask& mask);
  void store_packed(const Xbyak::Ymm& from);
  // These move the lanes from `first` that lie in one 16-byte part of the vector.
  void load_part(const Xbyak::Xmm& to, int first);
  void store_part(const Xbyak::Xmm& from, int first);

  const VectorInstruction& instruction_;
  Assembler& assembler_;
  Xbyak::CodeGenerator& out_;
  /// Of an element in memory.
  std::int64_t size_;
  /// The lanes in a part.
  int part_;
  bool is_contiguous_;
};

}  // namespace jiffy::native::x86
