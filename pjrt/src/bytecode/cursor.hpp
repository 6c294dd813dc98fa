#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "jiffy/base/error.hpp"

namespace jiffy::pjrt {

[[noreturn]] inline void fail_to_read(const char* cause) {
  throw Error(std::string("the program is not valid MLIR bytecode: ") + cause);
}

/// Reads MLIR's encodings from the front of some bytes, and never past their end.
class Cursor {
 public:
  /// A number whose lowest bit was a flag.
  struct Flagged {
    std::uint64_t number;
    bool flag;
  };

  Cursor() = default;
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  bool is_empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view bytes(std::uint64_t count) {
    if (count > rest_.size()) fail_to_read("it ends too soon");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint8_t byte() { return static_cast<std::uint8_t>(bytes(1)[0]); }

  /// The first byte's trailing zeros count the bytes that follow it.
  std::uint64_t number() {
    const std::uint8_t first = byte();
    const auto more = static_cast<std::size_t>(std::countr_zero(first));
    if (more == 0) return first >> 1U;
    std::uint64_t high = 0;
    std::memcpy(&high, bytes(more).data(), more);
    return more == 8 ? high : (high << 8U | first) >> (more + 1);
  }
  Flagged flagged() {
    const std::uint64_t both = number();
    return {both >> 1U, (both & 1U) != 0};
  }
  std::int64_t signed_number() {
    const auto [size, is_negative] = flagged();
    return static_cast<std::int64_t>(is_negative ? ~size : size);
  }

  /// Of things that take a byte or more each, so it is safe to make room for them.
  std::size_t count() { return checked_count(number()); }
  std::size_t checked_count(std::uint64_t count) const {
    if (count > rest_.size()) fail_to_read("a list is longer than the program");
    return count;
  }

 private:
  std::string_view rest_;
};

inline std::size_t checked_index(std::uint64_t index, std::size_t count) {
  if (index >= count) fail_to_read("it refers to something that it does not hold");
  return index;
}

}  // namespace jiffy::pjrt
