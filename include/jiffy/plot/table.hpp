#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jiffy/plot/text.hpp"

namespace jiffy::plot {

/// `automatic` is right if the column holds numbers, with or without a unit, and otherwise left.
enum class Align : std::uint8_t { automatic, left, right };

/// Rows of text, to be printed in columns.
struct Table {
  /// With none, the table has no header.
  std::vector<std::string> headers = {};
  /// A row may stop short, but may not be longer than the headers.
  std::vector<std::vector<std::string>> rows = {};
  /// For the first columns. The rest are automatic.
  std::vector<Align> align = {};
};

/// The table as lines, with a rule under the header. Cells are made `printable` but are never cut
/// or changed to ASCII, so the options choose only the rule and whether the header is bold.
std::string to_text(const Table& table, const TextOptions& options = {});

}  // namespace jiffy::plot
