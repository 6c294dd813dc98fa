#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "jiffy/io/csv.hpp"
#include "jiffy/ops/creation.hpp"

namespace jiffy::test {

inline io::Column numbers(const std::string& name, const std::vector<double>& values) {
  return {.name = name, .values = asarray(values)};
}

inline io::Column dates(const std::string& name, const std::vector<double>& days) {
  return {.name = name, .kind = io::ColumnKind::date, .values = asarray(days)};
}

/// An empty cell is missing.
inline io::Column texts(const std::string& name, const std::vector<std::string>& cells) {
  io::Column column{.name = name, .kind = io::ColumnKind::text};
  std::vector<std::string>& known = column.categories;
  std::vector<std::int64_t> positions;
  positions.reserve(cells.size());
  for (const std::string& cell : cells) {
    if (!cell.empty() && std::ranges::count(known, cell) == 0) known.push_back(cell);
    positions.push_back(cell.empty() ? -1 : std::ranges::find(known, cell) - known.begin());
  }
  column.values = asarray(positions);
  return column;
}

template <class Cell = double>
std::vector<Cell> cells(int rows, const std::type_identity_t<std::function<Cell(int)>>& cell) {
  std::vector<Cell> all;
  all.reserve(rows);
  for (int row = 0; row < rows; ++row) all.push_back(cell(row));
  return all;
}

}  // namespace jiffy::test
