#pragma once

#include <string>
#include <string_view>

#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {

using Option = CsvError::Option;

/// Throws a `CsvError`: the path, the cause, and how `option` settles it.
[[noreturn]] void refuse_until_set(Option option, const std::string& path, std::string_view cause);

}  // namespace jiffy::io::csv
