#include "integrate/stepper.hpp"

#include "jiffy/ops/elementwise.hpp"

namespace jiffy::integrate {

Work Work::of(const Tensor& steps, const Tensor& slopes, const Tensor& jacobians,
              const Tensor& factorizations) {
  return {astype(steps, int64), astype(slopes, int64), astype(jacobians, int64),
          astype(factorizations, int64)};
}

Tensor interpolate(std::span<const Tensor> terms, const Tensor& s) {
  Tensor sum = terms.back();
  for (std::size_t at = terms.size() - 1; at-- > 0;)
    sum = terms[at] + (at % 2 == 0 ? s : 1 - s) * sum;
  return sum;
}

Tensor Interpolant::at(const Tensor& t) const {
  return interpolate(terms, where(h == 0, 1, (t - start) / where(h == 0, 1, h)));
}

Tensor weighted_sum(std::span<const double> weights, std::span<const Tensor> values) {
  Tensor sum;
  for (std::size_t at = 0; at < weights.size(); ++at) {
    if (weights[at] == 0) continue;
    const Tensor term = weights[at] == 1 ? values[at] : weights[at] * values[at];
    sum = sum.has_value() ? sum + term : term;
  }
  return sum;
}

}  // namespace jiffy::integrate
