#include "jiffy/nn/init.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "nn/building.hpp"

namespace jiffy::nn::init {
namespace {

void check_weight(const char* name, const Shape& shape, DType dtype) {
  check_floating(name, dtype);
  if (shape.size() >= 2 && std::ranges::min(shape) >= 1) return;
  throw Error(fmt::format("{}: a weight needs at least 2 axes, none of them empty, not shape {}",
                          name, to_string(shape)));
}

double fan_of(const Shape& shape, Fan side) {
  auto fan = static_cast<double>(shape[side == Fan::in ? 1 : 0]);
  for (std::size_t axis = 2; axis < shape.size(); ++axis) fan *= static_cast<double>(shape[axis]);
  return fan;
}

double xavier_deviation(const char* name, const Shape& shape, const GainOptions& options) {
  check_weight(name, shape, options.dtype);
  return options.gain * std::sqrt(2 / (fan_of(shape, Fan::in) + fan_of(shape, Fan::out)));
}

double kaiming_deviation(const char* name, const Shape& shape, const KaimingOptions& options) {
  check_weight(name, shape, options.dtype);
  return options.gain / std::sqrt(fan_of(shape, options.fan));
}

Tensor uniform_with(double deviation, const Shape& shape, Rng& rng, DType dtype) {
  const double bound = std::numbers::sqrt3 * deviation;
  return rng.uniform(shape, -bound, bound, dtype);
}

/// By Gram-Schmidt, where a second projection removes what rounding left of the first.
Tensor orthonormal_rows(const Tensor& matrix) {
  const auto add_row = [&](const Tensor& at, Tensor basis) {
    Tensor row = matrix(at);
    for (int pass = 0; pass < 2; ++pass) row -= matmul(matmul(basis, row), basis);
    basis.at(at) = row / vector_norm(row);
    return basis;
  };
  return fori_loop(0, matrix.shape(0), add_row, zeros_like(matrix));
}

}  // namespace

Tensor xavier_uniform(const Shape& shape, Rng& rng, const GainOptions& options) {
  return uniform_with(xavier_deviation("xavier_uniform", shape, options), shape, rng,
                      options.dtype);
}

Tensor xavier_normal(const Shape& shape, Rng& rng, const GainOptions& options) {
  return rng.normal(shape, 0.0, xavier_deviation("xavier_normal", shape, options), options.dtype);
}

Tensor kaiming_uniform(const Shape& shape, Rng& rng, const KaimingOptions& options) {
  return uniform_with(kaiming_deviation("kaiming_uniform", shape, options), shape, rng,
                      options.dtype);
}

Tensor kaiming_normal(const Shape& shape, Rng& rng, const KaimingOptions& options) {
  return rng.normal(shape, 0.0, kaiming_deviation("kaiming_normal", shape, options), options.dtype);
}

Tensor orthogonal(const Shape& shape, Rng& rng, const GainOptions& options) {
  check_weight("orthogonal", shape, options.dtype);
  const Tensor matrix = flatten(rng.normal(shape, 0.0, 1.0, float64), 1);
  const Tensor basis = matrix.shape(0) <= matrix.shape(1)
                           ? orthonormal_rows(matrix)
                           : transpose(orthonormal_rows(transpose(matrix)));
  return astype(options.gain * reshape(basis, shape), options.dtype);
}

}  // namespace jiffy::nn::init
