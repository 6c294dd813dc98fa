#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace jiffy {

/// While it lives, this thread computes as Jiffy's programs do: subnormals are flushed to zero
/// unless they are to be kept, rounding is to nearest and nothing traps. The caller's state comes
/// back afterwards.
class FloatMode {
 public:
  explicit FloatMode(bool keeps_subnormals = false) : saved_(read()) {
    write(keeps_subnormals ? kKeeping : kFlushing);
  }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;
  ~FloatMode() { write(saved_); }

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t kKeeping = 0x1f80;              // MXCSR: every exception masked.
  static constexpr std::uint64_t kFlushing = kKeeping | 0x8040;  // FTZ and DAZ.
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kKeeping = 0;
  static constexpr std::uint64_t kFlushing = 1U << 24;  // FPCR: FZ.
  static std::uint64_t read() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
#error "Jiffy needs an x86-64 or AArch64 CPU"
#endif

  std::uint64_t saved_;
};

}  // namespace jiffy
