#include "nn/building.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace jiffy::nn {

void check_size(const char* layer, const char* what, std::int64_t size) {
  if (size >= 1 && size <= std::int64_t{1} << 48) return;
  throw Error(fmt::format("{}: {} must be from 1 to 2^48, not {}", layer, what, size));
}

void check_floating(const char* layer, DType dtype) {
  if (is_floating(dtype)) return;
  throw Error(fmt::format("{}: the dtype must be floating-point, not {}", layer, to_string(dtype)));
}

void check_between(const char* layer, const char* what, double value, double most) {
  if (value >= 0 && value <= most) return;
  throw Error(fmt::format("{}: {} must be from 0 to {}, not {}", layer, what, most, value));
}

void check_last_axis(const char* layer, const char* what, const Tensor& x, std::int64_t extent) {
  if (x.ndim() > 0 && x.shape(-1) == extent) return;
  throw Error(fmt::format("{}: {}'s last axis must have extent {}, but its shape is {}", layer,
                          what, extent, to_string(x.shape())));
}

bool broadcasts_to(const Shape& shape, const Shape& target) {
  if (shape.size() > target.size()) return false;
  const auto fits = [](std::int64_t own, std::int64_t wanted) { return own == 1 || own == wanted; };
  return std::equal(shape.begin(), shape.end(), target.end() - shape.size(), fits);
}

std::int64_t example_extent(const char* layer, const Tensor& example, std::int64_t axis) {
  const std::int64_t needed = axis < 0 ? -axis : axis + 1;
  if (example.ndim() >= needed) return example.shape(axis);
  throw Error(fmt::format("{}: the input needs at least {} axes, but its shape is {}", layer,
                          needed, to_string(example.shape())));
}

Tensor default_values(const Shape& shape, double fan, Rng& rng, DType dtype) {
  const double bound = 1 / std::sqrt(fan);
  return rng.uniform(shape, -bound, bound, dtype);
}

}  // namespace jiffy::nn
