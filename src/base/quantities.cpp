#include "jiffy/base/quantities.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <span>

namespace jiffy {
namespace {

/// `value` is in the first of the units, each of which is `ratio` times the one before.
std::string with_unit(double value, double ratio, std::span<const char* const> units) {
  std::size_t unit = 0;
  // The limits are those at which rounding adds a digit.
  for (; unit + 1 < units.size() && std::abs(value) >= ratio - 0.5; ++unit) value /= ratio;
  const int decimals = std::abs(value) >= 99.95 ? 0 : std::abs(value) >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

std::string format_duration(double seconds) {
  if (seconds == 0) return "0 s";
  if (!(std::abs(seconds) < 1e9)) return fmt::format("{:.3g} s", seconds);
  return with_unit(seconds * 1e9, 1000, std::array{"ns", "us", "ms", "s"});
}

std::string format_bytes(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  return with_unit(static_cast<double>(bytes), 1024,
                   std::array{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
}

}  // namespace jiffy
