#include "jiffy/optim/clipping.hpp"

#include <fmt/format.h>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "optim/update.hpp"

namespace jiffy::detail {
namespace {

void check_bound(const char* what, double bound) {
  if (!(bound >= 0)) throw Error(fmt::format("{} must be at least 0, not {}", what, bound));
}

}  // namespace

Tensor global_norm_of(std::span<const Tensor> gradients) {
  if (gradients.empty()) return zeros({});
  std::vector<Tensor> norms;
  norms.reserve(gradients.size());
  for (const Tensor& gradient : gradients) {
    norms.push_back(vector_norm(astype(as_reals(gradient), moment_dtype(gradient))));
  }
  return vector_norm(stack(norms));
}

std::vector<Tensor> clipped_by_norm(std::vector<Tensor> gradients, double max_norm) {
  check_bound("clip_by_global_norm: the largest norm", max_norm);
  const Tensor norm = global_norm_of(gradients);
  // A NaN does not fit, and so reaches every element.
  const Tensor fits = norm <= max_norm;
  // The inner choice keeps the derivatives finite at a norm of zero.
  const Tensor factor = where(fits, 1, max_norm / where(fits, 1, norm));
  for (Tensor& gradient : gradients)
    gradient = astype(gradient * factor, settled(gradient).dtype());
  return gradients;
}

std::vector<Tensor> clipped_by_value(std::vector<Tensor> gradients, double limit) {
  check_bound("clip_by_value: the limit", limit);
  for (Tensor& gradient : gradients) {
    const Tensor clipped = clip(as_reals(gradient), -limit, limit);
    gradient = is_complex(gradient.dtype()) ? from_reals(clipped, gradient) : clipped;
  }
  return gradients;
}

}  // namespace jiffy::detail
