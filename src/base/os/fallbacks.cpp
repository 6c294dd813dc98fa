#include "base/os/fallbacks.hpp"

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <string>
#include <string_view>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace jiffy::os {
namespace {

std::size_t aligned_size(std::size_t bytes) {
  return (bytes + FreeRanges::kAlignment - 1) / FreeRanges::kAlignment * FreeRanges::kAlignment;
}

}  // namespace

std::optional<std::size_t> FreeRanges::take(std::size_t bytes) {
  const std::size_t size = aligned_size(bytes);
  const auto found =
      std::ranges::find_if(sizes_, [&](const auto& range) { return range.second >= size; });
  if (found == sizes_.end()) return std::nullopt;
  const auto [offset, room] = *found;
  if (room > size) sizes_.emplace(offset + size, room - size);
  sizes_.erase(found);
  return offset;
}

void FreeRanges::give_back(std::size_t offset, std::size_t bytes) {
  const auto join_next = [&](auto range) {
    const auto next = std::next(range);
    if (next == sizes_.end() || range->first + range->second != next->first) return;
    range->second += next->second;
    sizes_.erase(next);
  };
  const auto range = sizes_.emplace(offset, aligned_size(bytes)).first;
  join_next(range);
  if (range != sizes_.begin()) join_next(std::prev(range));
}

std::from_chars_result read_double_with_strtod(const char* first, const char* last, double& value) {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  // `strtod` would also take leading spaces, a plus and hexadecimal.
  const std::string_view whole(first, last);
  const std::string copy(whole.substr(0, whole.find_first_of("xX \t\n\v\f\r")));
  char* end = nullptr;
  errno = 0;
  const double number = strtod_l(copy.c_str(), &end, plain);
  if (end == copy.c_str() || copy.starts_with('+')) return {first, std::errc::invalid_argument};
  const char* const rest = first + (end - copy.c_str());
  // A subnormal number is in range.
  if (errno == ERANGE && (number == 0 || std::isinf(number))) {
    return {rest, std::errc::result_out_of_range};
  }
  value = number;
  return {rest, std::errc()};
}

}  // namespace jiffy::os
