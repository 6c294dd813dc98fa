#include <cmath>

#include "base/fail.hpp"
#include "linalg/arguments.hpp"
#include "linalg/elements.hpp"

namespace jiffy::linalg {
namespace {

Tensor matrix_norm_as(const char* operation, const Tensor& a, const NormOrder& ord) {
  check_matrices(operation, a);
  const Axes both{-2, -1};
  if (const auto* name = std::get_if<std::string>(&ord)) {
    if (*name == "fro") return vector_norm(a, both);
    if (*name == "nuc") return sum(svdvals(a), -1);
    fail(R"({}: a matrix norm's name must be "fro" or "nuc", not "{}")", operation, *name);
  }
  const double order = std::get<double>(ord);
  if (std::abs(order) == 1 || std::isinf(order)) return jiffy::norm(a, order, both);
  if (std::abs(order) != 2)
    fail("{}: a matrix norm's order must be 1, 2, inf or a negative of those, not {}", operation,
         order);
  if (order < 0 && std::min(height(a), width(a)) == 0)
    fail("{}: a matrix of shape {} has no smallest singular value", operation, a.shape());
  return sum(svdvals(a)(ellipsis, order > 0 ? slice(0, 1) : from(-1)), -1);
}

}  // namespace

Tensor matrix_power(const Tensor& a, std::int64_t exponent) {
  check_square("matrix_power", a);
  if (exponent == 0) return identity_for(a, height(a), height(a));
  const auto bits = static_cast<std::uint64_t>(exponent);
  Tensor power = exponent < 0 ? inv(a) : a;
  Tensor result;
  for (std::uint64_t rest = exponent < 0 ? -bits : bits; rest > 0; rest /= 2) {
    if (rest % 2 == 1) result = result.has_value() ? matmul(result, power) : power;
    if (rest > 1) power = matmul(power, power);
  }
  return result;
}

Tensor matrix_norm(const Tensor& a, const NormOrder& ord, bool keepdims) {
  const Tensor result = matrix_norm_as("matrix_norm", a, ord);
  return keepdims ? expand_dims(result, {-2, -1}) : result;
}

Tensor norm(const Tensor& x, const std::optional<NormOrder>& ord, const OptionalAxes& axes,
            bool keepdims) {
  if (!ord) return jiffy::norm(x, {}, axes, keepdims);
  if ((axes.has_value() ? axes.value().size() : x.shape().size()) != 2) {
    if (const auto* name = std::get_if<std::string>(&*ord))
      fail(R"(norm: the order "{}" needs two axes of shape {}; name them)", *name, x.shape());
    return jiffy::norm(x, std::get<double>(*ord), axes, keepdims);
  }
  const Axes both = axes.has_value() ? axes.value() : Axes{0, 1};
  normalize_axes("norm", both, x.shape().size());
  const Tensor result = matrix_norm_as("norm", moveaxis(x, both, {-2, -1}), *ord);
  return keepdims ? expand_dims(result, both) : result;
}

Tensor cross(const Tensor& a, const Tensor& b, std::int64_t axis) {
  const auto components = [&](const Tensor& x) {
    if (x.shape()[normalize_axis("cross", axis, x.shape().size())] != 3)
      fail("cross: axis {} of shape {} does not have three elements", axis, x.shape());
    return unstack(x, axis);
  };
  const Tensors p = components(a);
  const Tensors q = components(b);
  jiffy::broadcast_shapes("cross", p[0].shape(), q[0].shape());
  return stack(cross_product(p, q), axis);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  if (a.ndim() != 1 || b.ndim() != 1)
    fail("outer: shapes {} and {} must each have one axis; flatten them", a.shape(), b.shape());
  return jiffy::outer(a, b);
}

Tensor diagonal(const Tensor& a, std::int64_t offset) { return jiffy::diagonal(a, offset, -2, -1); }

Tensor trace(const Tensor& a, std::int64_t offset, std::optional<DType> dtype) {
  check_matrices("trace", a);
  const Tensor line = linalg::diagonal(a, offset);
  return dtype ? sum(line, -1, *dtype) : sum(line, -1);
}

}  // namespace jiffy::linalg
