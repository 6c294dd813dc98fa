#include "io/csv/cells.hpp"

#include <algorithm>
#include <array>

#include "io/csv/text.hpp"

namespace jiffy::io::csv {
namespace {

bool spells_any(std::string_view cell, std::span<const std::string_view> spellings) {
  return std::ranges::any_of(spellings, [&](std::string_view spelling) {
    return cell.size() == spelling.size() && spells(cell, spelling);
  });
}

}  // namespace

bool is_surely_missing(std::string_view cell) {
  static constexpr auto kMarkers = std::to_array<std::string_view>(
      {"", "<na>", "\\n", "-nan", "(null)", "(blank)", "#n/a", "#na", "#null!", "#div/0!",
       "#value!", "#num!", "#ref!", "#name?", "#nv"});
  return spells_any(cell, kMarkers);
}

bool is_missing(std::string_view cell, ColumnKind kind) {
  static constexpr auto kAnywhere = std::to_array<std::string_view>(
      {"na", "nan", "n/a", "n.a.", "null", "?", "-", "--", "–", "—", ".", ".."});
  static constexpr auto kAmongValues = std::to_array<std::string_view>(
      {"none", "nat", "nil", "missing", "unknown", "undefined", "n.d.", "not available"});
  return is_surely_missing(cell) || spells_any(cell, kAnywhere) ||
         (kind != ColumnKind::text && spells_any(cell, kAmongValues));
}

bool is_listed(std::string_view cell, std::span<const std::string> spellings) {
  return std::ranges::any_of(
      spellings, [&](const std::string& listed) { return fold_text(listed) == fold_text(cell); });
}

std::optional<ColumnKind> kind_of(std::string_view cell) {
  if (read_number(cell)) return ColumnKind::number;
  if (read_date(cell)) return ColumnKind::date;
  if (is_missing(cell, ColumnKind::number)) return std::nullopt;
  return ColumnKind::text;
}

}  // namespace jiffy::io::csv

namespace jiffy::io {

bool could_mean_missing(std::string_view text) { return csv::is_missing(text, ColumnKind::text); }

}  // namespace jiffy::io
