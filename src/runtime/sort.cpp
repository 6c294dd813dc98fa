#include "runtime/sort.hpp"

#include <algorithm>

namespace jiffy::runtime {

// With its position beside each key, no two compare equal. A stable sort would allocate.
void sort_rows(const schedule::Sort& sort, const std::byte* keys, std::byte* order,
               std::byte* scratch) {
  const auto* key = reinterpret_cast<const std::int64_t*>(keys);
  auto* position = reinterpret_cast<std::int64_t*>(order);
  auto* entries = reinterpret_cast<schedule::Sort::Entry*>(scratch);
  for (std::int64_t row = 0; row < sort.rows; ++row) {
    for (std::int64_t at = 0; at < sort.length; ++at) entries[at] = {*key++, at};
    std::sort(entries, entries + sort.length);
    for (std::int64_t at = 0; at < sort.length; ++at) *position++ = entries[at].second;
  }
}

}  // namespace jiffy::runtime
