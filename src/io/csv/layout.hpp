#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/csv/records.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {

/// For each column, what most of its first cells are, unless they are all missing.
using Kinds = std::vector<std::optional<ColumnKind>>;

/// What a file's first records show of the table in it.
struct Layout {
  /// None for a file of one column.
  std::optional<char> delimiter = {};
  /// The first line with anything on it. Those from there to the header are a title.
  std::int64_t first_line = 1;
  std::int64_t header_line = 1;
  /// Whether each row starts with a cell that the header has no name for, as R writes them.
  bool has_row_names = false;
  Kinds kinds = {};
};

/// Leaves the reader with its delimiter set, and the header as its next record that is not empty.
Layout find_layout(RecordReader& reader, const CsvOptions& options);

}  // namespace jiffy::io::csv
