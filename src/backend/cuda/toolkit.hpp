#pragma once

#include <string>
#include <vector>

namespace jiffy::cuda {

/// Where to try loading one of the toolkit's libraries from, such as "nvrtc", in order:
/// `CUDA_PATH`, the loader's path, pip's `nvidia-*` wheels, and /usr/local/cuda. In each place the
/// latest release comes first, from `release` down.
std::vector<std::string> toolkit_files(const std::string& name, int release);

}  // namespace jiffy::cuda
