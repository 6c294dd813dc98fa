// A reflection that does nothing has `tau` 0 in LAPACK. In `Reflections` it has `v` 0 and `tau` 1,
// since a group divides by `tau`.

#include "jiffy/linalg/reflections.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "jiffy/transform/grad.hpp"
#include "linalg/arguments.hpp"
#include "linalg/spectra/householder.hpp"

namespace jiffy::linalg {

QrFactors qr_factor(const Tensor& a) {
  const Input input = Input::matrices("qr_factor", a);
  const std::int64_t count = std::min(height(a), width(a));
  if (a.size() == 0)
    return {input.restore(input.a), input.restore(zeros(batched(a, {count}), input.a.dtype()))};
  const Tensor left = block(input.a, {}, slice(0, count));
  const Tensor scales = scale_for(max(abs(stop_gradient(left)), -2, true));
  const auto [q, r] = reduce_to_triangle(left * (1 / scales));
  Tensor vectors = zeros_like(matrix_transpose(left));
  Tensors taus;
  for (const auto& [start, v, tau] : q.groups) {
    vectors.at(ellipsis, slice(start, start + height(v)), from(start)) = v;
    taus.push_back(
        where(main_diagonal(block(v, {}, slice(0, height(v)))) == 0, 0, squeeze(tau, -1)));
  }
  Tensor packed = tril(matrix_transpose(vectors), -1);
  packed.at(ellipsis, slice(0, count), slice()) += triu(r * scales);
  if (width(a) > count)
    packed = concat({packed, q.adjoint_times(block(input.a, {}, from(count)))}, -1);
  return {input.restore(packed), input.restore(concat(taus, -1))};
}

Tensor qr_multiply(const QrFactors& factors, const Tensor& c, bool is_adjoint) {
  const Input packed = Input::matrices("qr_multiply", factors.qr);
  const Input input = Input::matrices("qr_multiply", c);
  const Tensor& a = packed.a;
  const std::int64_t count = factors.tau.ndim() == 0 ? 0 : width(factors.tau);
  if (factors.tau.shape() != batched(a, {count}) || count > std::min(height(a), width(a)) ||
      c.shape() != batched(a, {height(a), width(c)}) || c.dtype() != factors.qr.dtype()) {
    fail("qr_multiply: factors of {}{} and {} do not suit {}{}", factors.qr.dtype(), a.shape(),
         factors.tau.shape(), c.dtype(), c.shape());
  }
  if (c.size() == 0) return c;
  Reflections q;
  for (std::int64_t start = 0; start < count; start += kGroupSize) {
    const Slice own = slice(start, std::min(start + kGroupSize, count));
    const Tensor tau = as_column(astype(factors.tau(ellipsis, own), a.dtype()));
    const Tensor v =
        with_diagonal(triu(matrix_transpose(block(a, from(start), own))), ones({1}, a.dtype()));
    q.groups.push_back({start, where(tau == 0, 0, v), where(tau == 0, 1, tau)});
  }
  return input.restore(is_adjoint ? q.adjoint_times(input.a) : q.times(input.a));
}

}  // namespace jiffy::linalg
