#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/csv/layout.hpp"
#include "io/csv/records.hpp"

namespace jiffy::io::csv {

/// Gives `add` each record below the header that is a row of the table, with as many fields as the
/// header has. Empty rows, units at the top, and totals and remarks at the end are not rows, and
/// `notes` says so. But in a table of one column, an empty line above a row is a row. It
/// returns the row of units, without their brackets, if there was one.
std::vector<std::string> read_rows(RecordReader& reader, const Record& header, const Kinds& kinds,
                                   std::vector<std::string>& notes,
                                   const std::function<void(const Record&)>& add);

}  // namespace jiffy::io::csv
