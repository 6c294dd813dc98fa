#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/tensor/tensor.hpp"
#include "package.hpp"

namespace jiffy::python {

enum class Sharing : std::uint8_t { copy, share };

/// From an object with the buffer protocol. Nothing, if its elements are not of one of our dtypes,
/// in this machine's byte order and a whole number of elements apart.
std::optional<Tensor> from_buffer(nb::handle object, Sharing sharing);

}  // namespace jiffy::python
