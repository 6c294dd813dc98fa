#pragma once

#include <memory>
#include <string>

#include "io/tensor_reader.hpp"

// A safetensors file is the length of a header in 8 little-endian bytes, the header in JSON, and
// the tensors' row-major elements with no gaps. The format has no plain numbers, so Jiffy lists the
// scalars that were weak in the header's metadata.

namespace jiffy::io {

std::unique_ptr<detail::TensorReader> open_safetensors(const std::string& path);

void write_safetensors(const std::string& path, const Tensors& tensors, const Metadata& metadata);

}  // namespace jiffy::io
