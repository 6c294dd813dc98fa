#pragma once

#include <string>

#include "backend/source/function.hpp"

namespace jiffy::cc {

/// A program as a C library, whose table `jf_entries` has a `runtime::KernelFunction` for each
/// kernel and then for each procedure. Unless it `is_timed`, a kernel that is only ever inlined has
/// null there.
std::string print_library(const schedule::Program& program, source::Math math, bool is_timed);

}  // namespace jiffy::cc
