#pragma once

#include "backend/native/registers.hpp"
#include "backend/native/x86/frame.hpp"

namespace jiffy::native::x86 {

/// Encodes loads and stores. None touches a byte outside its elements. A partial vector moves in
/// pieces of 16, 8 and 4 bytes, because masked stores are very slow on AMD's cores.
class Transfer {
 public:
  Transfer(const VectorInstruction& instruction, Xbyak::CodeGenerator& out, Frame& frame,
           Registers& registers);

  void load();
  void store();

 private:
  Xbyak::RegExp element(int lane);
  bool is_contiguous() const { return instruction_.stride == size_ || instruction_.count == 1; }

  void load_narrow_integer(int lane);
  void broadcast(const Xbyak::Ymm& to);
  void load_widening(const Xbyak::Xmm& to);
  // These move the lanes from `first` that lie in one half of the vector.
  void load_half(const Xbyak::Xmm& to, int first);
  void store_half(const Xbyak::Xmm& from, int first);

  const VectorInstruction& instruction_;
  Xbyak::CodeGenerator& out_;
  Frame& frame_;
  Registers& registers_;
  /// Of an element in memory.
  std::int64_t size_;
  /// The lanes in half a vector.
  int half_;
};

}  // namespace jiffy::native::x86
