#include "jiffy/plot/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "jiffy/base/error.hpp"

namespace jiffy::plot {
namespace {

using Row = std::vector<std::string>;

struct ColumnLayout {
  int width = 0;
  bool right = false;
};

std::string_view cell_of(const Row& row, std::size_t column) {
  return column < row.size() ? row[column] : std::string_view();
}

/// "-1.5e3", "12%" and "3.2 ms" do, and so does what stands in for a number. "3 of them" does not.
bool looks_numeric(std::string_view cell) {
  const std::string_view size = cell.substr(std::min(cell.find_first_not_of("+-."), cell.size()));
  if (size.empty() || size == "nan" || size == "inf") return true;
  return size.front() >= '0' && size.front() <= '9' && std::ranges::count(size, ' ') <= 1;
}

std::vector<ColumnLayout> lay_out_columns(const Table& table) {
  std::size_t count = table.headers.size();
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    if (!table.headers.empty() && table.rows[row].size() > count) {
      throw Error(fmt::format("to_text: row {} has {} cells, but the table has {} headers", row,
                              table.rows[row].size(), count));
    }
    count = std::max(count, table.rows[row].size());
  }
  std::vector<ColumnLayout> columns(count);
  for (std::size_t column = 0; column < count; ++column) {
    int width = display_width(cell_of(table.headers, column));
    bool numeric = true;
    for (const Row& row : table.rows) {
      width = std::max(width, display_width(cell_of(row, column)));
      numeric = numeric && looks_numeric(cell_of(row, column));
    }
    const Align align = column < table.align.size() ? table.align[column] : Align::automatic;
    columns[column] = {.width = width,
                       .right = align == Align::automatic ? numeric : align == Align::right};
  }
  return columns;
}

std::string row_line(const Row& row, const std::vector<ColumnLayout>& columns) {
  std::string line;
  for (std::size_t at = 0; at < row.size(); ++at) {
    const std::string padding(columns[at].width - display_width(row[at]), ' ');
    if (at > 0) line += "  ";
    line += columns[at].right ? padding + printable(row[at]) : printable(row[at]) + padding;
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

}  // namespace

std::string to_text(const Table& table, const TextOptions& options) {
  const std::vector<ColumnLayout> columns = lay_out_columns(table);
  std::string text;
  if (!table.headers.empty()) {
    const std::string header = row_line(table.headers, columns);
    text = options.color ? "\x1b[1m" + header + "\x1b[0m" : header;
    for (std::size_t at = 0; at < columns.size(); ++at) {
      text += at == 0 ? "\n" : "  ";
      for (int dash = 0; dash < columns[at].width; ++dash) text += options.unicode ? "─" : "-";
    }
    text += '\n';
  }
  for (const Row& row : table.rows) text += row_line(row, columns) + '\n';
  return text;
}

}  // namespace jiffy::plot
