#pragma once

#include <string>
#include <string_view>

#include "io/tensor_reader.hpp"

// The header of an .npy file is a Python dictionary, which is parsed and never evaluated:
// {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }

namespace jiffy::io {

struct NpyHeader {
  TensorEntry entry = {};
  bool big_endian = false;
  /// Whether the first axis varies fastest.
  bool fortran_order = false;
};

/// `place` starts each message.
NpyHeader parse_npy_header(const std::string& place, std::string_view text);

/// For row-major, little-endian elements.
std::string format_npy_header(const std::string& place, const Shape& shape, DType dtype);

}  // namespace jiffy::io
