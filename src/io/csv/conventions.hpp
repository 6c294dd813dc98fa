#pragma once

#include <optional>
#include <span>

#include "io/csv/column.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {

/// Settles each column whose own cells leave the decimal mark or the order of dates open: by the
/// other columns, then by `fallback`, then by custom. One that is still open is an error. Returns
/// the conventions that the columns agree on.
Conventions settle_conventions(std::span<ColumnBuilder> columns, std::optional<char> delimiter,
                               const Conventions& fallback);

}  // namespace jiffy::io::csv
