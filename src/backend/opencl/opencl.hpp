#pragma once

#include "runtime/executable.hpp"

namespace jiffy::opencl {

/// Runs programs on any OpenCL 1.2 device. GPUs have the first numbers.
extern const runtime::Backend kBackend;

}  // namespace jiffy::opencl
