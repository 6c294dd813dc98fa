#pragma once

#include <string>
#include <string_view>

namespace jiffy::plot {

/// As much of `printable(text)` as fits in `columns`. Without `unicode`, a character beyond ASCII
/// is a `?` too.
std::string fitted(std::string_view text, int columns, bool unicode);

}  // namespace jiffy::plot
