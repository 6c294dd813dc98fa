#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/csv/layout.hpp"
#include "io/csv/records.hpp"

namespace jiffy::io::csv {

/// What stands above and below a table's rows.
struct Margins {
  /// The row of units, without their brackets, if there is one.
  std::vector<std::string> units;
  /// The last records, if they are labelled as totals.
  std::vector<Record> totals;
};

/// Gives `add` each record below the header that is a row of the table, with as many fields as the
/// header has. Empty rows, units at the top, and totals and remarks at the end are not rows, and
/// `notes` says so. But in a table of one column, an empty line above a row is a row.
Margins read_rows(RecordReader& reader, const Record& header, const Kinds& kinds,
                  std::vector<std::string>& notes, const std::function<void(const Record&)>& add);

}  // namespace jiffy::io::csv
