#pragma once

// The logic that only macOS needs. It is built everywhere, so that the tests can run it.

#include <charconv>
#include <cstddef>
#include <map>
#include <optional>

namespace jiffy::os {

/// Hands out pieces of one block of memory, each from the lowest offset at which it fits.
class FreeRanges {
 public:
  /// Every piece starts at a multiple of this.
  static constexpr std::size_t kAlignment = 128;

  explicit FreeRanges(std::size_t bytes) : sizes_{{0, bytes}} {}

  /// Nothing if there is no room.
  std::optional<std::size_t> take(std::size_t bytes);
  void give_back(std::size_t offset, std::size_t bytes);

 private:
  /// By offset. No two touch.
  std::map<std::size_t, std::size_t> sizes_;
};

/// Gives what `std::from_chars` gives.
std::from_chars_result read_double_with_strtod(const char* first, const char* last, double& value);

}  // namespace jiffy::os
