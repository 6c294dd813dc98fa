// Products, factorisations and Fourier transforms.

#include <string>
#include <tuple>
#include <utility>

#include "jiffy/fft/fft.hpp"
#include "jiffy/linalg/decompositions.hpp"
#include "jiffy/linalg/reflections.hpp"
#include "jiffy/linalg/systems.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/transform/scan.hpp"
#include "translate/arrays.hpp"

namespace jiffy::pjrt {
namespace {

/// Whatever precision it is asked for, it keeps all of its operands'.
Tensors dot_general(const Call& call) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const auto [accumulation, is_imprecise, a_batch, a_components, a_summed, a_precision, operations,
              precision, b_batch, b_components, b_summed, b_precision] = call.attributes<12>();
  std::string of_a(kLetters.substr(0, call[0].shape().size()));
  std::string of_b(kLetters.substr(of_a.size(), call[1].shape().size()));
  std::string of_result;
  const auto pair_off = [&](const Integers& a_axes, const Integers& b_axes, bool is_kept) {
    for (std::size_t at = 0; at < a_axes.size(); ++at) {
      const char letter = of_a.at(static_cast<std::size_t>(a_axes[at]));
      of_b.at(static_cast<std::size_t>(b_axes.at(at))) = letter;
      if (is_kept) of_result += letter;
    }
  };
  pair_off(a_batch->integers(), b_batch->integers(), true);
  pair_off(a_summed->integers(), b_summed->integers(), false);
  for (const char letter : of_a + of_b) {
    if (of_a.find(letter) == std::string::npos || of_b.find(letter) == std::string::npos)
      of_result += letter;
  }
  const DType dtype = call.result().dtype;
  const DType working = product_dtype(call[0], call[1], dtype);
  return {converted(einsum(of_a + "," + of_b + "->" + of_result, converted(call[0], working),
                           converted(call[1], working)),
                    dtype)};
}

Tensors fourier_transform(const Call& call) {
  // In the order of VHLO's types.
  constexpr std::array kTransforms = {fft::fftn, fft::ifftn, fft::rfftn, fft::irfftn};
  const auto [lengths, type] = call.attributes<2>();
  const auto [shape, dtype] = call.result();
  if (call[0].size() == 0 || contains(shape, 0)) return {zeros(shape, dtype)};
  const auto transform = kTransforms.at(static_cast<std::size_t>(type->number));
  return {transform(call[0], {.s = Shape(lengths->integers())})};
}

/// The Hermitian matrix that one triangle stands for. Jiffy's functions would read both.
Tensor from_triangle(const Tensor& a, bool is_lower) {
  const Shape square{a.shape(-1), a.shape(-1)};
  const Tensor is_below = positions_along(square, 0, int32) >= positions_along(square, 1, int32);
  const Tensor mirror = conj(matrix_transpose(a));
  return is_lower ? where(is_below, a, mirror) : where(is_below, mirror, a);
}

Tensors cholesky(const Call& call) {
  const bool is_lower = call.attribute().number != 0;
  return {linalg::cholesky(from_triangle(call[0], is_lower),
                           {.upper = !is_lower, .on_failure = linalg::OnFailure::nan})};
}

Tensors triangular_solve(const Call& call) {
  constexpr std::int64_t kAsItIs = 1;
  constexpr std::int64_t kAdjoint = 3;
  const auto [is_left, is_lower, transposition, is_unit] = call.attributes<4>();
  if (call[1].size() == 0) return {call[1]};
  // A system with its matrix on the right is the transpose of one with it on the left.
  const bool transposes = (transposition->number != kAsItIs) == (is_left->number != 0);
  const auto turned = [&, left = is_left->number != 0](const Tensor& x) {
    return left ? x : matrix_transpose(x);
  };
  return {turned(linalg::solve_triangular(
      transposition->number == kAdjoint ? conj(call[0]) : call[0], turned(call[1]),
      {.lower = is_lower->number != 0,
       .transpose = transposes ? linalg::Transpose::plain : linalg::Transpose::none,
       .unit_diagonal = is_unit->number != 0,
       .on_failure = linalg::OnFailure::unchecked}))};
}

/// Where each row came from, found by following the exchanges back.
Tensor permutation_of(const Tensor& pivots, const Shape& shape) {
  constexpr std::int64_t kMostUnrolled = 8;
  const auto step = [](const Tensor& order, const std::pair<Tensor, Tensor>& exchange) {
    const Tensor& row = exchange.first;
    const Tensor other = expand_dims(exchange.second, -1);
    return std::pair(where(order == row, other, where(order == other, row, order)), std::tuple());
  };
  Tensor order = positions_along(shape, std::ssize(shape) - 1, int32);
  const std::int64_t count = pivots.shape(-1);
  if (count > kMostUnrolled) {
    const std::pair exchanges(arange(count, int32), moveaxis(pivots, -1, 0));
    return scan(step, order, exchanges, {.reverse = true}).first;
  }
  for (std::int64_t row = count; row-- > 0;)
    order = step(order, {row, pivots(ellipsis, row)}).first;
  return order;
}

Tensors lu(const Call& call) {
  const auto [packed, pivots] = linalg::lu_factor(call[0]);
  return {packed, pivots, permutation_of(pivots, call.result(2).shape)};
}

Tensors qr(const Call& call) {
  const bool is_full = call.setting("full_matrices") != 0;
  const auto [q, r] =
      linalg::qr(call[0], is_full ? linalg::QrMode::complete : linalg::QrMode::reduced);
  return {q, r};
}

Tensors packed_qr(const Call& call) {
  const auto [packed, tau] = linalg::qr_factor(call[0]);
  return {packed, tau};
}

Tensors first_columns_of_q(const Call& call) {
  const Tensor& packed = call[0];
  const Tensor identity = eye(packed.shape(-2), packed.shape(-1), 0, packed.dtype());
  return {linalg::qr_multiply({packed, call[1]}, broadcast_to(identity, packed.shape()))};
}

Tensors product_with_q(const Call& call) {
  const bool is_adjoint = call.setting("transpose") != 0;
  if (call.setting("left") != 0)
    return {linalg::qr_multiply({call[0], call[1]}, call[2], is_adjoint)};
  const Tensor turned = conj(matrix_transpose(call[2]));
  return {conj(matrix_transpose(linalg::qr_multiply({call[0], call[1]}, turned, !is_adjoint)))};
}

Tensors eigh(const Call& call) {
  const Tensor a = from_triangle(call[0], call.setting("lower") != 0);
  const auto [values, vectors] = linalg::eigh(a);
  return {vectors, values};
}

Tensors eig(const Call& call) {
  if (call.operation.results.size() == 1) return {linalg::eigvals(call[0])};
  const auto [values, vectors] = linalg::eig(call[0]);
  return {values, vectors};
}

Tensors svd(const Call& call) {
  if (call.operation.results.size() == 1) return {linalg::svdvals(call[0])};
  const auto [u, s, vh] = linalg::svd(call[0], {call.setting("full_matrices") != 0});
  return {s, u, vh};
}

constexpr auto kAlgebraRules = std::to_array<Rule>({
    {"cholesky_v1", cholesky},
    {"dot_general_v2", dot_general},
    {"fft_v1", fourier_transform},
    {"triangular_solve_v1", triangular_solve},
    {"jiffy.eig", eig},
    {"jiffy.eigh", eigh},
    {"jiffy.geqrf", packed_qr},
    {"jiffy.householder_product", first_columns_of_q},
    {"jiffy.lu", lu},
    {"jiffy.lu_pivots_to_permutation",
     [](const Call& call) { return Tensors{permutation_of(call[0], call.result().shape)}; }},
    {"jiffy.ormqr", product_with_q},
    {"jiffy.qr", qr},
    {"jiffy.svd", svd},
});

}  // namespace

std::span<const Rule> algebra_rules() { return kAlgebraRules; }

DType product_dtype(const Tensor& a, const Tensor& b, DType result) {
  if (!is_inexact(result)) return result == bool_ ? int32 : result;
  const auto is_wide = [](DType dtype) { return real_dtype(dtype) == float64; };
  const DType part =
      is_wide(a.dtype()) || is_wide(b.dtype()) || is_wide(result) ? float64 : float32;
  return is_complex(result) ? complex_dtype(part) : part;
}

}  // namespace jiffy::pjrt
