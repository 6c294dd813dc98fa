#pragma once

#include <string>

#include "backend/cuda/api.hpp"

namespace jiffy::cuda {

/// What the driver loads on a GPU of a compute capability, such as 80 for 8.0. That is machine
/// code, unless the GPU is newer than NVRTC, and the driver must finish the work. It is cached on
/// disk.
std::string build_image(const NvrtcApi& nvrtc, const std::string& source, int capability);

}  // namespace jiffy::cuda
