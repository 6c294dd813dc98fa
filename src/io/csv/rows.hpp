#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/csv/records.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {

/// Gives `add` each record below the header that is a row of the table, with as many fields as the
/// header has. Empty rows, and totals and remarks at the end, are not rows: `notes` says so. In a
/// table of one column, an empty line between rows is a row. `kinds` is as in a `Layout`.
void read_rows(RecordReader& reader, const Record& header,
               std::span<const std::optional<ColumnKind>> kinds, std::vector<std::string>& notes,
               const std::function<void(const Record&)>& add);

}  // namespace jiffy::io::csv
