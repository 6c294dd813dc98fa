#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/native/x86/frame.hpp"

namespace jiffy::native::x86 {

/// Allocates AVX-512's mask registers. k1 is scratch.
///
/// Some hold *prefixes* throughout a kernel: the first lanes, for partial loads and stores. The
/// others hold comparisons that only choose between values nearby. Any other mask is a vector.
class Opmasks {
 public:
  Opmasks(const Code& code, Xbyak::CodeGenerator& out);

  /// At the kernel's start, and after each call.
  void set_prefixes();
  /// The mask for a load or a store that `Transfer::wants_mask`, unless there were too few.
  std::optional<Xbyak::Opmask> prefix(int count) const;

  /// A register for the comparison at this position to stay in, if it can.
  std::optional<Xbyak::Opmask> keep(std::size_t position);
  std::optional<Xbyak::Opmask> find(Value value) const;

 private:
  static constexpr std::size_t kFirst = 2;
  static constexpr std::size_t kEnd = 8;

  struct State {
    /// How many loops' ends and calls come before it is defined. None may come before a use.
    std::uint32_t stretch = 0;
    std::uint32_t last_use = 0;
    bool must_be_vector = false;
    std::uint8_t reg = 0;
  };

  void find_uses();

  const Code& code_;
  Xbyak::CodeGenerator& out_;
  /// Empty until the first comparison.
  std::vector<State> states_;
  /// The count of each prefix, from register `kFirst` on.
  SmallVector<int, kEnd> prefixes_;
  std::array<std::size_t, kEnd> busy_until_{};
};

}  // namespace jiffy::native::x86
