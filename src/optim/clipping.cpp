#include "jiffy/optim/clipping.hpp"

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "optim/setting.hpp"
#include "optim/update.hpp"

namespace jiffy::detail {

Tensor global_norm_of(std::span<const Tensor> gradients) {
  if (gradients.empty()) return zeros({});
  std::vector<Tensor> norms;
  norms.reserve(gradients.size());
  for (const Tensor& gradient : gradients) {
    norms.push_back(vector_norm(astype(as_reals(gradient), moment_dtype(gradient))));
  }
  return vector_norm(stack(norms));
}

std::vector<Tensor> clipped_by_norm(std::vector<Tensor> gradients, const optim::Number& max_norm) {
  const Tensor largest = checked_setting("clip_by_global_norm: the largest norm", max_norm, {});
  const Tensor norm = global_norm_of(gradients);
  // A NaN does not fit, and so reaches every element.
  const Tensor fits = norm <= largest;
  // The inner choice keeps the derivatives finite at a norm of zero.
  const Tensor factor = where(fits, 1, largest / where(fits, 1, norm));
  for (Tensor& gradient : gradients)
    gradient = astype(gradient * factor, settled(gradient).dtype());
  return gradients;
}

std::vector<Tensor> clipped_by_value(std::vector<Tensor> gradients, const optim::Number& limit) {
  const optim::Number bound = checked_setting("clip_by_value: the limit", limit, {});
  const Tensor lower = taken_from(-0.0, bound);
  const Tensor upper = bound;
  for (Tensor& gradient : gradients) {
    const Tensor clipped = clip(as_reals(gradient), lower, upper);
    gradient = is_complex(gradient.dtype()) ? from_reals(clipped, gradient) : clipped;
  }
  return gradients;
}

}  // namespace jiffy::detail
