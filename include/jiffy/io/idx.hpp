#pragma once

#include <string>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::io {

/// The array in an IDX file, MNIST's format, with the file's shape and dtype. It may be gzipped.
Tensor read_idx(const std::string& path);

}  // namespace jiffy::io
