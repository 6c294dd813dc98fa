#pragma once

#include <cstddef>
#include <string>

#include "backend/source/routines.hpp"

// GPU code is printed once, in macros. Only the prelude that defines them tells CUDA C from OpenCL
// C.
//
// A kernel's first parameters are a table of int64 slots, and the place in it of this stream's. It
// does nothing while the first of those is not 0. An array then takes a slot and an offset, whose
// sum is its address in CUDA; in OpenCL, which has no lasting addresses, a buffer comes before them
// and the sum counts from there. So a recorded launch never changes, and the device can move a
// slot.

namespace jiffy::source {

/// It includes no header.
std::string gpu_prelude(Dialect dialect);

/// The head of a kernel for groups of so many threads.
std::string gpu_kernel_head(const std::string& name, int threads, std::size_t arrays);

}  // namespace jiffy::source
