#include "base/units.hpp"

#include <array>
#include <span>

#include "base/fail.hpp"

namespace jiffy {
namespace {

/// Each unit is a thousand times the one before.
std::string in_units(double amount, std::span<const char* const> units) {
  for (; amount >= 999.5 && units.size() > 1; amount /= 1000) units = units.subspan(1);
  return text("{:.{}f} {}", amount, amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0, units[0]);
}

}  // namespace

std::string time_text(double seconds) {
  return in_units(seconds * 1e9, std::array{"ns", "us", "ms", "s"});
}

std::string bytes_text(std::int64_t bytes) {
  if (bytes < 1000) return text("{} B", bytes);
  return in_units(static_cast<double>(bytes), std::array{"B", "kB", "MB", "GB", "TB"});
}

}  // namespace jiffy
