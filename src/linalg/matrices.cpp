#include "linalg/matrices.hpp"

#include "jiffy/tensor/loop.hpp"
#include "jiffy/transform/grad.hpp"
#include "tensor/record.hpp"

namespace jiffy::linalg {

Shape batched(const Tensor& a, const Shape& tail) {
  Shape shape(Dims(a.shape()).first(a.shape().size() - 2));
  shape.append(tail);
  return shape;
}

Tensor reciprocal_or_zero(const Tensor& x) {
  const Tensor is_zero = x == 0;
  return where(is_zero, 0, 1 / where(is_zero, 1, x));
}

Tensor positions(std::int64_t count) { return detail::iota(count, int32); }

Tensor identity_for(const Tensor& a, std::int64_t rows, std::int64_t columns) {
  return broadcast_to(eye(rows, columns, 0, a.dtype()), batched(a, {rows, columns}));
}

Tensor with_diagonal(const Tensor& a, const Tensor& values) {
  return where(as_column(positions(height(a))) == positions(width(a)), as_row(values), a);
}

Tensor matrix_of_blocks(const Tensor& a, const Tensor& b, const Tensor& c, const Tensor& d) {
  Tensor whole = zeros(batched(a, {height(a) + height(d), width(a) + width(d)}), a.dtype());
  whole.at(ellipsis, slice(0, height(a)), slice(0, width(a))) = a;
  whole.at(ellipsis, slice(0, height(a)), from(width(a))) = b;
  whole.at(ellipsis, from(height(a)), slice(0, width(a))) = c;
  whole.at(ellipsis, from(height(a)), from(width(a))) = d;
  return whole;
}

Tensor rows_in_order(const Tensor& a, const Tensor& order) {
  // As one list of rows, which are copied whole.
  const std::int64_t count = element_count(batched(a));
  const Tensor firsts = jiffy::reshape(detail::iota(count, int64), batched(a, {1})) * height(a);
  return jiffy::reshape(a, {count * height(a), width(a)})(firsts + order);
}

Tensor scale_for(const Tensor& magnitude) {
  const DType dtype = magnitude.dtype();
  const bool is_wide = dtype == float64;
  const Tensor bits = detail::map(graph::Fn::bitcast, {magnitude}, is_wide ? int64 : int32);
  const Tensor exponent = bits & (is_wide ? std::int64_t{0x7ff} << 52 : 0xff << 23);
  const double least = finfo(dtype).smallest_normal;
  const Tensor power = clip(detail::map(graph::Fn::bitcast, {exponent}, dtype), least, 1 / least);
  return where(magnitude == 0, 1, power + magnitude * 0);
}

Tensor scale_of(const Tensor& a) { return scale_for(max(abs(stop_gradient(a)), {-2, -1}, true)); }

Tensors run_steps(std::int64_t count, Arguments carries,
                  const std::function<Tensors(const Step&, Arguments)>& step) {
  const std::size_t carried = carries.size();
  if (count > kSmallSide) {
    const auto body = [&](Arguments inputs) {
      return step({astype(inputs.back(), int32), inputs.back()}, inputs.first(carried));
    };
    Tensors results = detail::scan_leaves(body, carries, {{detail::iota(count, int64)}}, {});
    for (Tensor& rows : std::span(results).subspan(carried)) rows = moveaxis(rows, 0, -2);
    return results;
  }
  Tensors results(carries.begin(), carries.end());
  std::vector<Tensors> rows;
  for (std::int64_t k = 0; k < count; ++k) {
    results = step({k, k}, results);
    rows.resize(results.size() - carried);
    for (std::size_t at = 0; at < rows.size(); ++at) rows[at].push_back(results[carried + at]);
    results.resize(carried);
  }
  for (const Tensors& each : rows) results.push_back(stack(each, -2));
  return results;
}

}  // namespace jiffy::linalg
