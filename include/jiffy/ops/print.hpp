#pragma once

#include <iosfwd>
#include <string>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy {

/// The elements, as NumPy's `str` shows them. Of more than 1,000, only the three at each end of
/// each axis are read. A traced tensor is described instead: "<traced float32[2, 3]>".
std::string to_string(const Tensor& x);

/// Each writes what `to_string` gives.
std::ostream& operator<<(std::ostream& out, const Tensor& x);
std::ostream& operator<<(std::ostream& out, DType dtype);
std::ostream& operator<<(std::ostream& out, const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Axes& axes);

}  // namespace jiffy
