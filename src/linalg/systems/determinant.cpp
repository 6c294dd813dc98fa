#include <cmath>

#include "linalg/arguments.hpp"
#include "linalg/systems/lu.hpp"
#include "linalg/systems/triangular.hpp"

namespace jiffy::linalg {
namespace {

/// The product of a vector's elements, by halves.
Tensor product_of(const Tensor& x) {
  const std::int64_t half = width(x) / 2;
  if (half == 0) return squeeze(x, -1);
  const Tensor paired =
      product_of(x(ellipsis, slice(0, half)) * x(ellipsis, slice(half, 2 * half)));
  return width(x) % 2 == 0 ? paired : paired * x(ellipsis, -1);
}

/// -1 for each pivot that is an exchange, and 1 for the others.
Tensor exchange_signs(const LuFactors& factors) {
  const Tensor one = ones({}, real_dtype(factors.lu.dtype()));
  return where(factors.pivots == positions(height(factors.lu)), one, -one);
}

/// Numbers whose product is the determinant.
Tensor signed_pivots(const Tensor& a) {
  const LuFactors factors = factor_lu(a);
  return main_diagonal(factors.lu) * exchange_signs(factors);
}

Tensors expand_slogdet(Arguments arguments, Dims /*settings*/) {
  const Tensor pivots = signed_pivots(arguments[0]);
  // Adding 0 makes a zero positive.
  return {product_of(sign(pivots)) + 0.0, sum(log(abs(pivots)), -1)};
}

Tensors push_slogdet(const Application& use, Arguments tangents) {
  const Tensor inverse = inv(use.arguments[0], {OnFailure::nan});
  const Tensor change = sum(matrix_transpose(inverse) * tangents[0], {-2, -1});
  if (is_real(change)) return {{}, change};
  return {use.results[0] * (change - real(change)), real(change)};
}

constexpr Composite kSlogdet{
    .name = "slogdet", .expand = expand_slogdet, .push_forward = push_slogdet};

/// The adjugate of an upper triangle, a column at a time. Nothing is divided, so pivots may be 0.
Tensor triangular_adjugate(const Tensor& u) {
  const auto step = [&](const Step& k, Arguments carries) -> Tensors {
    const Tensor& known = carries[0];
    const Tensor& minor = carries[1];
    const Tensor j = positions(width(u));
    const Tensor column = u(ellipsis, k.index);
    const Tensor pivot = column(ellipsis, k.index, newaxis);
    const Tensor next = where(j == k.number, minor, -sum(known * as_row(column), -1));
    return {where(j == k.number, as_column(next), known * as_column(pivot)), minor * pivot};
  };
  return run_steps(height(u), {{zeros_like(u), ones(batched(u, {1}), u.dtype())}}, step)[0];
}

Tensors expand_cofactors(Arguments arguments, Dims /*settings*/) {
  const LuFactors factors = factor_lu(arguments[0]);
  const Tensor of_u = matrix_transpose(triangular_adjugate(triu(factors.lu)));
  const Tensor of_lu = substitute(matrix_transpose(factors.lu), Triangle::unit_upper, of_u);
  return {exchange_rows(of_lu, factors.pivots, true) *
          product_of(exchange_signs(factors))(ellipsis, newaxis, newaxis)};
}

Tensor cofactors(const Tensor& a);

/// A cofactor is linear in each row but its own. So its derivative is a sum over those rows, of the
/// cofactor with that row replaced by its change. That holds at any rank, and to any order.
Tensor change_of_cofactors(const Tensor& a, const Tensor& change) {
  const Tensor is_replaced = as_column(eye(height(a), bool_));
  // Elimination loses accuracy if one row dwarfs the others.
  const Tensor scale = scale_of(a);
  const Tensor own_scale = scale_of(change);
  const Tensor rows = expand_dims(change / own_scale * scale, -3);
  const Tensor each = cofactors(where(is_replaced, rows, expand_dims(a, -3)));
  return sum(where(is_replaced, 0, each), -3) / scale * own_scale;
}

constexpr Composite kCofactors{
    .name = "cofactors",
    .expand = expand_cofactors,
    .push_forward = [](const Application& use, Arguments tangents) -> Tensors {
      return {change_of_cofactors(use.arguments[0], tangents[0])};
    },
    // Second derivatives are symmetric.
    .pull_back = [](const Application& use, Arguments cotangents,
                    const std::vector<bool>& /*wanted*/) -> Tensors {
      return {change_of_cofactors(conj(use.arguments[0]), cotangents[0])};
    }};

Tensor cofactors(const Tensor& a) {
  if (height(a) == 1) return ones_like(a);
  if (height(a) > 3) return apply_composite(kCofactors, {&a, 1})[0];
  const Elements x = elements_of(a);
  if (x.size() == 2) return matrix_of({{x[1][1], -x[1][0]}, {-x[0][1], x[0][0]}});
  return matrix_of(
      {cross_product(x[1], x[2]), cross_product(x[2], x[0]), cross_product(x[0], x[1])});
}

/// The product is exact where it can be. Logarithms serve where a part of it could leave the range.
Tensors expand_det(Arguments arguments, Dims settings) {
  const Tensor pivots = signed_pivots(arguments[0]);
  const Tensor sizes = abs(log(abs(pivots)));
  const Tensor reach = (sum(sizes, -1) + abs(sum(log(abs(pivots)), -1))) * 0.5;
  const Tensors parts = expand_slogdet(arguments, settings);
  return {where(reach < -std::log(finfo(sizes.dtype()).smallest_normal), product_of(pivots),
                parts[0] * exp(parts[1]))};
}

constexpr Composite kDet{.name = "det",
                         .expand = expand_det,
                         .push_forward = [](const Application& use, Arguments tangents) -> Tensors {
                           return {sum(cofactors(use.arguments[0]) * tangents[0], {-2, -1})};
                         }};

}  // namespace

Tensor det(const Tensor& a) {
  const Input input = Input::square("det", a);
  if (a.size() == 0) return ones(batched(a), input.dtype);
  return input.restore(apply_composite(kDet, {&input.a, 1})[0]);
}

Slogdet slogdet(const Tensor& a) {
  const Input input = Input::square("slogdet", a);
  if (a.size() == 0)
    return {ones(batched(a), input.dtype), zeros(batched(a), real_dtype(input.dtype))};
  const Tensors results = apply_composite(kSlogdet, {&input.a, 1});
  return {input.restore(results[0]), input.restore(results[1])};
}

}  // namespace jiffy::linalg
