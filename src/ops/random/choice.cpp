#include "base/fail.hpp"
#include "jiffy/ops/constants.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/random.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/ops/sorting.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/random/draws.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// In float64, with the largest at 1.
Tensor checked_weights(const Tensor& p, std::int64_t count) {
  if (p.shape() != Shape{count})
    fail("choice: p must have a weight for each of {} items, not shape {}", count, p.shape());
  const Tensor weights = detail::alias(astype(p, float64), graph::Fn::stop_gradient);
  const Tensor largest = max(weights);
  return check(weights / largest, (weights >= 0) & (largest > 0) & (largest < inf),
               "choice: the weights in p must be finite, not negative, and not all 0");
}

}  // namespace

Tensor Rng::choice(std::int64_t count, const Shape& shape, const ChoiceOptions& options) {
  check_shape("choice", shape);
  const std::int64_t wanted = element_count(shape);
  if (count < 0 || (count == 0 && wanted > 0)) fail("choice: there are {} items to choose", count);
  if (!options.replace && wanted > count)
    fail("choice: {} cannot be chosen from {} items without replacement", wanted, count);
  if (wanted == 0) return integers(shape, 0, 1);
  if (!options.p) {
    if (options.replace) return integers(shape, 0, count);
    return detail::reshape(top_k(bits({count}), wanted).indices, shape);
  }
  const detail::AuxiliaryScope auxiliary(options.p->dtype() != float64);
  const Tensor weights = checked_weights(*options.p, count);
  if (options.replace) {
    // A point is above 0 and not above the last total, so it never falls on a weight of 0.
    const Tensor totals = cumulative_sum(weights);
    return searchsorted(totals, detail::open_unit_interval(bits(shape)) * totals(-1));
  }
  // Each item comes after an exponential wait, at the rate of its weight.
  const Tensor haste = log(weights) - log(-log(detail::open_unit_interval(bits({count}))));
  return check(detail::reshape(top_k(haste, wanted).indices, shape),
               count_nonzero(weights) >= wanted,
               text("choice: fewer than {} of the weights in p are above 0", wanted));
}

Tensor Rng::choice(const Tensor& x, const Shape& shape, const ChoiceOptions& options) {
  const std::size_t along = normalize_axis("choice", options.axis, x.shape().size());
  return take(x, choice(x.shape()[along], shape, options), options.axis);
}

}  // namespace jiffy
