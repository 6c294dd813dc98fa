#pragma once

#include <cstddef>

#include "runtime/word_vectors.hpp"
#include "schedule/program.hpp"

namespace jiffy::runtime {

/// Runs a sort step on the memory that its addresses name. Narrower vectors give the same result.
void sort_rows(const schedule::Sort& sort, const std::byte* keys, std::byte* order,
               std::byte* scratch, std::size_t vector_bytes = widest_vector_bytes());

}  // namespace jiffy::runtime
