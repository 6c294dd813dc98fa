#pragma once

#include "runtime/executable.hpp"

namespace jiffy::cuda {

/// Runs programs on NVIDIA's GPUs, through the driver, NVRTC and, if it is there, cuBLAS.
extern const runtime::Backend kBackend;

}  // namespace jiffy::cuda
