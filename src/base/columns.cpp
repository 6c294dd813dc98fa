#include "base/columns.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace jiffy {

std::string in_columns(const std::vector<std::vector<std::string>>& rows, std::size_t numbers,
                       std::size_t max_width) {
  std::vector<std::size_t> widths(rows.front().size(), 1);
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      widths[at] = std::max(widths[at], std::min(row[at].size(), max_width));
    }
  }
  std::string out;
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      out += text(at < numbers ? "{:>{}}  " : "{:<{}}  ", row[at], widths[at]);
    }
    out.erase(out.find_last_not_of(' ') + 1);
    out += '\n';
  }
  return out;
}

}  // namespace jiffy
