#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace jiffy {

/// Lines of aligned cells. The first `numbers` columns are aligned to the right. A cell longer than
/// `max_width` pushes its own row along, rather than widen them all.
std::string in_columns(const std::vector<std::vector<std::string>>& rows, std::size_t numbers,
                       std::size_t max_width);

}  // namespace jiffy
