#pragma once

#include <memory>
#include <string>

#include "io/tensor_reader.hpp"

// An .npz file is a zip archive with a member NAME.npy for each array.

namespace jiffy::io {

std::unique_ptr<detail::TensorReader> open_npz(const std::string& path);

void write_npz(const std::string& path, const Tensors& tensors, bool compress);

}  // namespace jiffy::io
