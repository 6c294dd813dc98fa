#pragma once

#include <string>
#include <string_view>

namespace jiffy::cli {

/// Writes to standard output, or throws.
void print(std::string_view text);

/// Writes one line to standard error, after the program's name.
void complain(const std::string& message);
void warn(const std::string& message);

}  // namespace jiffy::cli
