#include "io/csv/cells.hpp"

#include <algorithm>
#include <array>

#include "io/csv/text.hpp"

namespace jiffy::io::csv {

bool is_missing(std::string_view cell, ColumnKind kind) {
  static constexpr auto kAnywhere = std::to_array<std::string_view>(
      {"",    "na",     "nan",     "n/a",     "null",  "?",     "-",      "--",     "–",
       "—",   ".",      "..",      "n.a.",    "<na>",  "\\n",   "-nan",   "(null)", "#n/a",
       "#na", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#nv",    "(blank)"});
  static constexpr auto kAmongValues = std::to_array<std::string_view>(
      {"none", "nat", "nil", "missing", "unknown", "undefined", "n.d.", "not available"});
  const auto matches = [&](std::string_view spelling) {
    return cell.size() == spelling.size() && spells(cell, spelling);
  };
  return std::ranges::any_of(kAnywhere, matches) ||
         (kind != ColumnKind::text && std::ranges::any_of(kAmongValues, matches));
}

std::optional<ColumnKind> kind_of(std::string_view cell) {
  if (read_number(cell)) return ColumnKind::number;
  if (read_date(cell)) return ColumnKind::date;
  if (is_missing(cell, ColumnKind::number)) return std::nullopt;
  return ColumnKind::text;
}

}  // namespace jiffy::io::csv
