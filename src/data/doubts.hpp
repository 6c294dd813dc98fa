#pragma once

#include <string>

#include "jiffy/io/csv.hpp"

// What the reader takes at face value, but training must not guess at. Each of these throws an
// `io::CsvError` unless the options settle the doubt.

namespace jiffy::data {

/// Refuses classes such as NA, or `a` beside `A`, that have too many rows to be slips.
void check_classes(const std::string& path, const io::Table& table, const io::Column& target,
                   const io::CsvOptions& options);

/// Refuses numbers that may be dates, or codes too long to be told apart as numbers.
void check_kind(const std::string& path, const io::Table& table, const io::Column& input);

}  // namespace jiffy::data
