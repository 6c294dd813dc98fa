#pragma once

#include <cstdint>

#include "jiffy/ops/random.hpp"

// What the layers share: checks of their arguments, and their first values.

namespace jiffy::nn {

/// Throws unless the size is positive, and small enough that a few of it cannot overflow.
void check_size(const char* layer, const char* what, std::int64_t size);
void check_floating(const char* layer, DType dtype);
/// Throws unless `0 <= value <= most`.
void check_between(const char* layer, const char* what, double value, double most);
void check_last_axis(const char* layer, const char* what, const Tensor& x, std::int64_t extent);

bool broadcasts_to(const Shape& shape, const Shape& target);

/// An extent of a lazy layer's example. Throws if it has no such axis.
std::int64_t example_extent(const char* layer, const Tensor& example, std::int64_t axis);

/// PyTorch's default: uniform within 1 / sqrt(fan) of zero.
Tensor default_values(const Shape& shape, double fan, Rng& rng, DType dtype);

}  // namespace jiffy::nn
