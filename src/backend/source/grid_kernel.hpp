#pragma once

#include <string>

#include "backend/source/routines.hpp"
#include "backend/source/writer.hpp"
#include "schedule/program.hpp"

// Kernels for a GPU, in the macros of dialect.hpp.

namespace jiffy::source {

/// A kernel whose `Grid` has rows or tiles. Its arrays are its accesses.
std::string print_grid_kernel(const std::string& name, const kernel::Kernel& kernel,
                              Routines& routines);

/// The body of one with tiles.
void print_tiles(const kernel::Kernel& kernel, Routines& routines, Writer& out);

/// A kernel with a thread for each element that a shuffle moves. Its arrays are the shuffle's array
/// and its list; each index, counted from the front; and for a scatter, the order that sorts those.
std::string print_grid_shuffle(const std::string& name, const schedule::Shuffle& shuffle,
                               int threads, Routines& routines);

}  // namespace jiffy::source
