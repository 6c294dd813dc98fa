#pragma once

#include <cstddef>

#include "schedule/program.hpp"

namespace jiffy::runtime {

/// Runs a sort step on the memory that its addresses name.
void sort_rows(const schedule::Sort& sort, const std::byte* keys, std::byte* order,
               std::byte* scratch);

}  // namespace jiffy::runtime
